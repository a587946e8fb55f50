# shellcheck shell=bash
# A triangle survives its cables, its hosts' settings and others' meddling.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

triangle=$RIG_OUT/triangle.yaml

# The detour from A to B ends on a cable with a far smaller MTU.
set_up() {
	printf '%s\n' links: '  - [a:1, b:2]' '  - {endpoints: [b:1, c:2], mode: datagram, mtu: 2044}' \
		'  - [c:1, a:2]' >"$triangle"
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
	shows_no_loss "$triangle"
	each "$RIG_HOSTS" add_default_route
}

settled() { forget_flaps "A B" && wait_for 20 direct; }

before_case() { calm_or_end settled; }
after_case() { mend_ring; }

detoured() { leaves_by A B "$IB1" && leaves_by B A "$IB0"; }
direct() { leaves_by A B "$IB0" && leaves_by B A "$IB1"; }

# through_failure BREAK MEND: a stream from A to B outlives the failure of their cable.
through_failure() {
	stream_start 5000 A B b-ib 500
	$1
	require "traffic takes the detour" wait_for 20 detoured
	check "b answers a large packet, at each address" pings A -s8000 b-ib b-ib2
	check "the stream is whole on the detour" stream_stop 5000
	stream_start 5001 B A a-ib 500
	$2
	require "traffic returns" wait_for 60 direct
	check "the stream is whole after the return" stream_stop 5001
}

pull() { cable pull A:1; }
plug() { cable plug A:1 B:2; }
silence() { cable loss A:1 100; }
unsilence() { cable loss A:1 0; }

timed_pull() { fails_over AB pull; }
timed_silence() { fails_over AB silence; }

case_pulled() { through_failure timed_pull plug; }

case_silent() { through_failure timed_silence unsilence; }

case_silent_one_way() {
	modprobe nft_fwd_netdev # Loading it stops the guest's one CPU for longer than a failover takes.
	fails_over AB swallow B:2
	drop_nothing B
}

case_silent_where_ping_is_dropped() {
	each "A B" on nft 'table ip lab { chain in { type filter hook input priority 0; icmp type echo-request drop; }; }'
	sleep 2
	check "the cable stays in use" direct
	timed_silence
	each "A B" drop_nothing
}

# The edit is of link 2, so the only way that is left is over the cable that apply has emptied.
pull_in_edit() { require "apply is under way" start_edit "$triangle" 2000 && pull; }

case_pulled_during_apply() {
	fails_over AB pull_in_edit
	plug
	check "apply succeeds once the cable is back" wait $!
}

case_pulled_after_an_interrupted_apply() {
	require "apply is interrupted" interrupt_edit "$triangle" 1900
	timed_pull
	finish_edit "$triangle"
}

case_detour_of_a_drain_forwards_only_ping() {
	require "link 1 is drained" meshctl drain --file "$triangle" --link 1
	tcp_outlives A B drop_forwarded C 'ip protocol != icmp'
	drop_nothing C
	require "link 1 is undrained" meshctl undrain --file "$triangle" --link 1
}

case_pulled_with_no_daemon() {
	each "$RIG_HOSTS" on systemctl stop meshd
	through_failure pull plug
	each "$RIG_HOSTS" on systemctl start meshd
}

case_saturated() {
	stream_start 5000 A B b-ib
	stream_start 5001 B A a-ib
	sleep 4
	check "the streams are whole" stream_stop 5000
	check "the streams are whole" stream_stop 5001
	check "there is no false alarm" each "A B" never_demoted
}

# Each spell is long enough to earn a cable with a clean record its place back.
case_flapping() {
	local spell
	for spell in 1 2 3; do
		silence
		wait_for 20 link_is A 1 silent
		unsilence
		((spell == 3)) || wait_for 20 link_is A 1 steady
	done
	wait_for 20 link_is A 1 settling
	sleep 2
	check "the cable is held back" link_is A 1 settling
	check "it is trusted in the end" wait_for 60 direct
}

is_lossy_at_both_ends() { [[ $(report A) == *'"lossy"'* && $(report B) == *'"lossy"'* ]]; }

case_lossy() {
	cable loss A:1 2
	require "a cable that loses 2% is found lossy within 30 s" wait_for 30 is_lossy_at_both_ends
	check "and is left" wait_for 1 detoured
	check "status fails" exits 1 meshctl status "$triangle"
	mentions "and shows the loss" '^1 .* degraded .* via c +[1-9][0-9.]*% +1 +20.*Z$' 'link 1: .*loses packets'
	check "metrics show it" on A sh -c 'meshctl metrics 2>&1'
	mentions "with flaps and the time" '^ibmesh_link_loss_ratio\{link="1",peer="b"\} (0\.[0-9]+|1)$' \
		'^ibmesh_link_flaps\{link="1",peer="b"\} 1$' '^ibmesh_link_change_time' '^ibmesh_healthy 0$'
	ping_start lossy A b-ib
	sleep 2
	ping_stop lossy
	expect "no ping is lost on the detour" 0 echo "$ping_lost"
	cable pull B:1
	check "the only path is not given up" wait_for 10 direct
	cable loss A:1 60
	check "lost queries print no warning" omits ibwarn on A sh -c 'meshctl metrics 2>&1'
	mend_ring
	check "the cable is taken back once it has proved clean" wait_for 60 link_is A 1 steady
}

case_loses_large_packets() {
	drop_large B:2
	large_packets_return A B
	drop_nothing B
}

# shellcheck disable=SC2016
echoes_taken_by_a() { on A awk '/^Icmp: [0-9]/ { print $10 }' /proc/net/snmp; }

# replay HOST SOCKET [COMMAND]...: sends B's probes to A again, as from B's end of their cable.
replay() {
	local before
	before=$(echoes_taken_by_a)
	require "$1 sends the probes" on "$1" "${@:3}" echo-replay "$2" 10.77.16.2 10.77.16.1 </run/probes
	check "they reach a" test $(($(echoes_taken_by_a) - before)) -ge 150
}

# B's probes bring the news that link 1 is dead. They are sent again to a meshd that has heard nothing later.
case_replayed_probes() {
	local monitor
	spawn A echo-replay record "$IB0" 150 >/run/probes
	sleep 0.5
	swallow A:1
	wait $!
	drop_nothing A
	each "$RIG_HOSTS" on systemctl stop meshd
	on A systemctl start meshd
	require "a trusts the cable" wait_for 30 link_is A 1 steady
	require "and uses it" wait_for 30 leaves_by A B "$IB0"
	on B sysctl -q net.ipv4.ping_group_range='0 65534' "net.ipv4.conf.$IB0.accept_local=1"
	on C ip route add 10.77.16.1 via 10.77.16.5
	sleep 2
	spawn A ip -4 monitor route >"$RIG_OUT/events"
	monitor=$!
	replay B ping setpriv --reuid 65534 --regid 65534 --clear-groups
	expect "a user of the neighbour changes no route" '' cat "$RIG_OUT/events"
	replay C raw
	expect "nor does root beyond the neighbour" '' cat "$RIG_OUT/events"
	replay B raw
	check "root on the neighbour does" test -s "$RIG_OUT/events"
	kill $monitor
	on C ip route delete 10.77.16.1 via 10.77.16.5
	on B sysctl -q "net.ipv4.conf.$IB0.accept_local=0"
	each "B C" on systemctl start meshd
}

case_restart_writes_nothing() {
	local monitor files=(/etc/hosts /var/lib/ibmesh/ledger.json) before
	before=$(on A stat -c '%i %y' "${files[@]}")
	spawn A ip -4 monitor address route rule netconf >"$RIG_OUT/events"
	monitor=$!
	ping_start restart A b-ib
	fresh_meshd "A B"
	on A systemctl kill --signal=KILL meshd
	wait_for 30 not is_calm A
	await_calm
	ping_stop restart
	expect "no ping is lost" 0 echo "$ping_lost"
	expect "the kernel saw no change" '' cat "$RIG_OUT/events"
	expect "no file was written" "$before" on A stat -c '%i %y' "${files[@]}"
	on A ip rule add priority 5 lookup 5
	check "a change would have been seen" wait_for 10 test -s "$RIG_OUT/events"
	on A ip rule delete priority 5
	kill $monitor
}

case_bad_plan() {
	local plan
	plan=$(host_root A)/var/lib/ibmesh/plan.json
	cp "$plan" /run/plan.json
	echo '{"format":' | tee "$plan" >"${plan%json}spare.json"
	on A systemctl reload meshd
	check "meshd says so" wait_for 20 prints 'cannot follow /var/lib/ibmesh/plan.json' report A
	on A ip address flush dev "$IB0"
	check "it keeps to the old plan" wait_for 20 pings A b-ib1
	cp /run/plan.json "$plan"
	on A systemctl reload meshd
}

routes_are_down() { ! on "$1" ip -4 route show table all type unicast dev "$2" | grep -qv linkdown; }

case_dead_host() {
	local before
	cable pull B:1
	cable pull C:1
	wait_for 20 link_is A 3 no-carrier
	wait_for 20 link_is B 2 no-carrier
	# The kernel marks the routes up to a second later.
	wait_for 20 routes_are_down A "$IB1"
	wait_for 20 routes_are_down B "$IB0"
	before=$(expired_by_all)
	# shellcheck disable=SC2016
	check "nothing answers for c" each "A B" on sh -c \
		'for to in c-ib c-ib2 c-ib3 10.77.0.99 10.77.17.1; do ping -c 1 -W 0.2 $to && exit 1; done; true'
	expect "its packets do not loop" "$before" expired_by_all
	expect "nothing has leaked to a default route" $'0\n0\n0' each "$RIG_HOSTS" leaked
	on A ping -c 1 -W 0.1 203.0.113.1 >/dev/null || true
	check "a leak would be seen" omits '^0$' leaked A
}

case_forwards_only_within_the_mesh() {
	on A ip route add 203.0.113.9 via 10.77.16.2
	on A ping -c 1 -W 0.5 203.0.113.9 >/dev/null || true
	on A ip route delete 203.0.113.9
	expect "b sends nothing on to its other networks" 0 leaked B
}

strictness() {
	on "$1" sysctl -q net.ipv4.conf.all.{arp_ignore="$2",arp_filter="$3",rp_filter="$3"}
	on "$1" ip neighbour flush to 10.77.0.0/24
}

case_strict_hosts() {
	each "$RIG_HOSTS" strictness 2 1
	check "all hosts answer" each "$RIG_HOSTS" pings_all
	through_failure silence unsilence
	each "$RIG_HOSTS" strictness 0 0
}

# As ifupdown2 does for a VRF.
case_local_table_moved_back() {
	printf 'rule %s\n' 'add priority 32765 table local' 'delete priority 0' | on B ip -batch -
	check "b still takes what is for itself" pings A b-ib b-ib1
	printf 'rule %s\n' 'add priority 0 table local protocol kernel' 'delete priority 32765' | on B ip -batch -
}

case_child_interface() {
	on A ip link add link "$IB0" name "$IB0.8001" type ipoib pkey 0x8001
	check "it is not taken for the port's own" on A meshctl status --local
	on A ip link delete "$IB0.8001"
}

# B drops all but the stream, ICMP included. C forwards only connections that it has seen whole.
case_firewalls() {
	on B nft 'table ip wall { chain in { type filter hook input priority 0; policy drop;
		iifname "mgmt0" accept; tcp dport 5000 accept; }; }'
	on C nft 'table ip wall { chain on { type filter hook forward priority 0; ct state invalid drop; }; }'
	check "the cables are judged by ARP" fresh_meshd "$RIG_HOSTS"
	check "and stay trusted" each "$RIG_HOSTS" never_demoted
	stream_start 5000 A B b-ib 500
	silence
	check "silence is still noticed" wait_for 30 detoured
	check "the stream is whole" stream_stop 5000
	unsilence
	check "traffic returns" wait_for 60 direct
	each "B C" on nft flush ruleset
}

case_blocked_detour() {
	on C nft 'table ip wall { chain on { type filter hook forward priority 0; policy drop; }; }'
	check "apply names it" prints 'detour from a to b through c carries no packets' \
		eval "meshctl apply '$triangle' 2>&1"
	on C nft flush ruleset
}

# All that a plan sets, quicker to take than a snapshot.
settings() {
	on A sh -c 'printf "%s\n" "address show" "route show table all" "rule show" | ip -4 -oneline -batch -
		cd /sys/class/net && grep "" ib*/mtu ib*/mode ib*/flags mesh0/flags /etc/hosts
		cd /proc/sys/net/ipv4/conf && grep "" ib*/forwarding ib*/rp_filter ib*/arp_* ib*/ignore_*' 2>&1 |
		sed 's/^[0-9]*: //' | sort
}

settings_are() { settings | diff "$1" -; }

case_drift() {
	local meddling
	on A ip address add 192.168.9.1/24 dev "$IB1"
	on A ip route add 192.168.10.0/24 dev "$IB1"
	settings >/run/settings
	while read -r meddling; do
		on A sh -ec "$meddling"
		wait_for 30 settings_are /run/settings &>/dev/null || check "$meddling" settings_are /run/settings
	done <<-'END'
		ip address flush dev $IB0; ip -4 address flush dev mesh0
		ip route flush protocol 77; ip route flush table 77000002; ip rule delete priority 7701
		ip route replace 10.77.0.2 dev mgmt0 metric 1000 protocol 77
		ip link set $IB0 mtu 1500; echo datagram >/sys/class/net/$IB1/mode; sysctl -q net.ipv4.conf.$IB0.arp_ignore=8
		ip link set $IB0 down; sed -i /-ib/d /etc/hosts
		printf 'link set mesh0 down\nlink set mesh0 name other\n' | ip -batch -
	END
	on A ip address delete 192.168.9.1/24 dev "$IB1"
	on A ip route delete 192.168.10.0/24
	require "the mesh is calm" await_calm
	check "all hosts answer" pings_all A
}

rename() { printf '%s\n' "link set $1 down" "link set $1 name $2" | on A ip -batch -; }

# meshd may set it up again between the two commands.
case_renamed() {
	wait_for 20 rename "$IB0" fabric0
	check "traffic follows the new name" wait_for 30 leaves_by A B fabric0
	check "so does the rule" prints 'iif fabric0 lookup 77000002' on A ip rule
	check "the old rule is gone" omits "iif $IB0 " on A ip rule
	wait_for 20 rename fabric0 "$IB0"
}

case_driver_reloaded() {
	settings >/run/settings
	unload_driver A
	wait_for 20 link_is A 1 absent
	load_driver A
	require "the mesh is calm" await_calm
	check "all is as it was" settings_are /run/settings
	check "all hosts answer" pings_all A
}

case_tug_of_war() {
	local rival
	spawn A sh -c "while sleep 0.2; do ip link set $IB0 mtu 1500; done"
	rival=$!
	check "meshd says so" wait_for 30 prints "MTU of $IB0 to 65520 again and again" report A
	kill $rival
	check "and has the last word" wait_for 60 prints '^65520$' on A cat "/sys/class/net/$IB0/mtu"
}

# Last, as the names stay. Linux 6.1 renames no interface that is up, and this udev takes its time.
case_named_by_udev() {
	# shellcheck disable=SC2016
	echo 'SUBSYSTEM=="net", ACTION=="add", ATTR{type}=="32", PROGRAM="/bin/sleep 2", NAME="fabric$attr{dev_port}"' \
		>"$(host_root A)/etc/udev/rules.d/99-lab.rules"
	on A sh -c 'systemctl start systemd-udevd-control.socket systemd-udevd && udevadm control --reload'
	reload_driver A
	check "udev has its way" wait_for 60 leaves_by A B fabric0
	check "with both" wait_for 60 leaves_by A C fabric1
	require "the mesh is calm" await_calm
	check "all hosts answer" pings_all A
}

run_cases "$@"
