# shellcheck shell=bash
# Whatever befalls an SM, a cable or a card, one master and an Active link remain.
# The cards have every quirk that hides a change from the kernel.
# lab: --hosts 8 --timeout 220 --param sm_change_event=0 --param gid_change_event=0 --param power_on_lid=0xffff --param power_on_mtu=256
# shellcheck source=tests/lab/guest/sm.sh
. "$RIG/guest/sm.sh"

prefix_is() { prints "^$2:" on "${1%:*}" cat "/sys/class/infiniband/$(hca "$1")/ports/1/gids/0"; }

# The pair has a working SA again, under $b, and the link never dropped.
b_has_taken_over() {
	require "the standby takes over" wait_for 20 leads "$b:1" "$a:1"
	check "it counts one failover" wait_for 5 says "$b:1" '^failovers=1$'
	check "its SA serves both kernels" sa_works
	check "the LIDs are kept" port_shows "$a:1" 'lid=7 sm_lid=8 '
	expect "the link dropped only when it was cold, for its new MTU" 1 times_down "$a:1"
}

working_pair() {
	two_sms "$a:1" "$b:1" --lid 7 --peer-lid 8
	addresses
	require "the SA serves both kernels" sa_works
}

case_restarts_lose_nothing() {
	working_pair
	ping_start "$a" "$a" 10.0.0.2 -i 0.02
	local signal
	for signal in TERM KILL; do
		sm_end "$a:1" "$signal" || [[ $signal == KILL ]]
		sm_start "$a:1" --lid 7 --peer-lid 8
		require "the master resumes after $signal" wait_for 20 settled "$a:1" "$b:1"
	done
	sm_kill "$b:1"
	sm_start "$b:1"
	require "the standby returns" wait_for 20 settled "$a:1" "$b:1"
	ping_stop "$a"
	check "no ping of $ping_sent is lost" test "$ping_lost" = 0
	check "no restart was a failover" says "$a:1" '^failovers=0$'
	check "the SA still serves" sa_works
	check "IPv6 groups still work" ipv6_works
}

case_master_hung_and_woken() {
	working_pair
	kill -STOP "${sm_pid[$a:1]}"
	b_has_taken_over
	kill -CONT "${sm_pid[$a:1]}"
	check "the old master stands by" wait_for 20 settled "$b:1" "$a:1"
	check "the SA still serves" sa_works
}

case_master_killed() {
	working_pair
	sm_kill "$a:1"
	b_has_taken_over
	sm_start "$a:1"
	check "the old master stands by, though its GUID is lower" wait_for 20 settled "$b:1" "$a:1"
}

case_master_stopped() {
	working_pair
	check "it exits 0" sm_end "$a:1" TERM
	b_has_taken_over
}

# A host that loses power takes its card with it.
case_master_host_crashed() {
	working_pair
	sm_kill "$a:1"
	cable pull "$a:1"
	port_reset "$a:1"
	require "the survivor sees the link down" wait_for 10 says "$b:1" '^reason=the link is down'
	cable plug "$a:1" "$b:1"
	require "it brings up the cold card" wait_for 20 leads "$b:1" "$a:1"
	sm_start "$a:1"
	check "the returning SM stands by" wait_for 20 settled "$b:1" "$a:1"
	check "the SA serves" sa_works
}

case_both_start_at_once() {
	cable plug "$a:1" "$b:1" 1X SDR
	sm_start "$a:1"
	sm_start "$b:1"
	require "one is master" wait_for 30 settled_either_way "$a:1" "$b:1"
	check "the MTU is the cards' best" port_shows "$b:1" ' mtu=4096 '
	addresses
	check "the SA serves a slow cable" sa_works
	cable pull "$a:1"
	cable plug "$a:1" "$b:1"
	check "a short break is mended" wait_for 20 settled_either_way "$a:1" "$b:1"
	check "the SA serves after it" sa_works
}

# Both have LID 1, so one must change.
case_two_former_masters() {
	cable plug "$a:1" "$b:2"
	cable plug "$b:1" "$a:2"
	sm_start "$a:1"
	sm_start "$b:1"
	wait_for 30 leads "$a:1" "$b:2"
	wait_for 30 leads "$b:1" "$a:2"
	cable pull "$a:1"
	cable pull "$b:1"
	cable plug "$a:1" "$b:1"
	require "one is master" wait_for 20 settled_either_way "$a:1" "$b:1"
	addresses
	check "the SA serves" sa_works
}

case_cable_moved() {
	two_sms "$a:1" "$b:2"
	cable pull "$a:1"
	cable plug "$a:1" "$b:1"
	require "the new peer comes up" wait_for 20 leads "$a:1" "$b:1"
	addresses
	check "the SA knows it" sa_works
	cable pull "$a:1"
	cable plug "$b:1" "$b:2"
	check "two ports of one card come up" wait_for 20 leads "$b:2" "$b:1"
}

# Moving a device to another namespace unregisters it from ib_umad, as unloading its driver does.
case_device_removed_and_back() {
	two_sms "$a:1" "$b:1"
	ip netns add "away-$a"
	on "$a" nsenter --mount="/proc/$$/ns/mnt" rdma dev set "$(hca "$a")" netns "away-$a"
	require "the SM waits for its card" wait_for 20 says "$a:1" '^reason=no port has GUID'
	check "the standby takes over" wait_for 20 leads "$b:1" "$a:1"
	nsenter --net="/run/netns/away-$a" rdma dev set "$(hca "$a")" netns "$a"
	require "the SM finds its card again" wait_for 20 settled "$b:1" "$a:1"
	sm_kill "$b:1"
	check "and can lead" wait_for 20 leads "$a:1" "$b:1"
	rig_interface_moves "$a" | ip -batch -
}

case_renumbering() {
	working_pair
	sm_end "$a:1" TERM
	sm_start "$a:1" --lid 8 --peer-lid 7 --subnet-prefix 0xfec0000000000004
	require "new options wait" wait_for 20 says "$a:1" '^reason=.*keeps LIDs 7 and 8'
	check "the LIDs are as they were" port_shows "$a:1" '^Active lid=7 '
	kill -USR1 "${sm_pid[$b:1]}" "${sm_pid[$a:1]}"
	require "SIGUSR1 imposes them" wait_for 20 port_shows "$b:1" '^Active lid=7 sm_lid=8 '
	check "the master stays" wait_for 20 settled "$a:1" "$b:1"
	check "the far kernel learns the prefix" wait_for 20 prefix_is "$b:1" fec0:0000:0000:0004
	check "the SA serves" sa_works
	expect "the link dropped only when it was cold, for its new MTU" 1 times_down "$a:1"
}

case_explicit_priorities() {
	cable plug "$a:1" "$b:1"
	sm_start "$a:1" --priority 3
	wait_for 30 leads "$a:1" "$b:1"
	sm_start "$b:1" --priority 4
	check "the lower hands over" wait_for 20 settled "$b:1" "$a:1"
	check "the priority is not raised" prints 'priority 4 state 3' on "$a" sminfo
}

case_port_held() {
	cable plug "$a:1" "$b:1"
	# shellcheck disable=SC2016
	spawn "$a" sh -c 'exec sleep 600 <"/dev/infiniband/issm$0"' $((2 * $(index "$a")))
	local holder=$!
	wait_for 30 port_shows "$a:1" is_sm=1
	sm_start "$a:1"
	require "a busy issm is named" wait_for 20 says "$a:1" '^reason=another subnet manager holds'
	kill "$holder"
	check "the SM starts once it is free" wait_for 20 leads "$a:1" "$b:1"
}

run_cases_on_pairs "$@"
