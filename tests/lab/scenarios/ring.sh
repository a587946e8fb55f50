# shellcheck shell=bash
# A ring on the default routing, with no BIRD installed: examples/ring.yaml, and then five of its hosts.
# lab: --systemd --hosts 6 --timeout 1500
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

file=$RIG_OUT/ring.yaml

bring_up_the_example() {
	require "no host has BIRD" not on A sh -c 'command -v bird || exit 1'
	cable_as examples/ring.yaml
	require "the example is applied" meshctl apply examples/ring.yaml
	check "every host answers at once" each "$RIG_HOSTS" pings_all
}

# The long way from A to B then crosses a cable with a far smaller MTU.
recable_without_f() {
	RIG_HOSTS='A B C D E'
	ring "$file"
	sed -i 's/\[c:1, d:2\]/{endpoints: &, mode: datagram, mtu: 2044}/' "$file"
	cable pull E:1
	cable pull F:1
	cable plug E:1 A:2
	require "the ring is closed without f" meshctl apply --remove f "$file"
	check "every host answers at once" each "$RIG_HOSTS" pings_all
	shows_no_loss "$file"
	host_crash F
}

set_up() {
	bring_up_the_example
	recable_without_f
	each "A C" add_default_route
}

all_shortest() {
	local pair
	for pair in AB AC BD CE DA EB; do
		leaves_by "${pair:0:1}" "${pair:1}" "$IB0" && leaves_by "${pair:1}" "${pair:0:1}" "$IB1" || return
	done
}

long_way() { leaves_by A B "$IB1" && leaves_by B A "$IB0" && leaves_by E B "$IB1" && leaves_by C A "$IB0"; }

# A cable that has failed in one case after another is held back ever longer, unless its ends forget.
settled() { forget_flaps "A B" && wait_for 60 all_shortest; }

before_case() { calm_or_end settled; }
after_case() { mend_ring; }

case_addresses() {
	check "a far link answers by its name" pings A c-ib3 d-ib3
	check "a neighbour is reached with no gateway" omits via on A ip route get 10.77.0.2
	check "a far host, from the host address" prints 'src 10.77.0.1 ' on A ip route get 10.77.0.3
}

# through_failure COMMAND...: traffic from A, to a neighbour and beyond it, outlives the failure.
through_failure() {
	stream_start 5000 A B b-ib 200
	stream_start 5001 A C c-ib 200
	fails_over "AB AC EB" "$@"
	check "traffic goes the long way" long_way
	check "the stream to b is whole" stream_stop 5000
	check "the stream to c is whole" stream_stop 5001
}

case_pulled() {
	through_failure cable pull A:1
	meshctl doctor --json "$file" >/run/findings || true
	expect "doctor names that cable alone" no-cable@1 findings_in /run/findings
}

case_silent() { through_failure cable loss A:1 100; }

case_host_dies() {
	local before
	before=$(expired_by_all)
	flow_start EB 5
	fails_over AC silence_host B
	check "nothing answers for it" not on A ping -c 1 -W 0.5 b-ib
	expect "no packet for it has circled" "$before" expired_by_all
	expect "nothing has leaked to a default route" $'0\n0' each "A C" leaked
	mend_ring
	check "it is reached again" flow_stop EB
}

case_host_crashes() {
	stream_start 5000 A C c-ib 200
	fails_over AC host_crash B
	check "the stream is whole" stream_stop 5000
	host_boot B
}

case_meshd_restarts() {
	flows_start "AC AB"
	on B systemctl restart meshd
	require "the mesh is calm" await_calm
	check "traffic is where it was" wait_for 20 all_shortest
	flows_lost_nothing "AC AB"
}

case_transit_host_reboots() {
	local boot
	boot=$(</.rig/hosts/B/pid)
	flows_start AC
	on B systemctl reboot || true # The host may go before the command returns.
	require "it goes down" wait_for 120 not test -d "/proc/$boot"
	require "and comes back" host_wait B
	require "traffic crosses it again" wait_for 60 all_shortest
	flows_lost_nothing AC
}

case_failure_after_an_interrupted_apply() {
	require "apply is interrupted" interrupt_edit "$file" 9000
	fails_over "AB AC" cable pull A:1
	finish_edit "$file"
}

case_failure_under_a_drain() {
	require "link 3 is drained" meshctl drain --file "$file" --link 3
	fails_over "CD AB" cable loss A:1 100
	mend_ring
	require "the mesh is calm" await_calm
	require "link 3 is undrained" meshctl undrain --file "$file" --link 3
}

# The only sound way from A to B crosses both the drained host and its drained cable.
case_sick_cable_under_two_drains() {
	require "d is drained" meshctl drain --file "$file" d
	require "and so is its link 4" meshctl drain --file "$file" --link 4
	drop_large B:2
	large_packets_return A B
	drop_nothing B
	require "the mesh is calm" fresh_meshd "A B"
	require "link 4 is undrained" meshctl undrain --file "$file" --link 4
	require "and so is d" meshctl undrain --file "$file" d
}

case_sick_cable_and_a_full_disk() {
	each "A B" fill_disk
	require "the mesh is calm" await_calm
	require "traffic is direct" wait_for 20 all_shortest
	drop_large B:2
	large_packets_return A B
	drop_nothing B
	each "A B" free_disk
}

case_detour_fails_as_it_is_taken() {
	flows_start AB
	drop_large B:2
	require "traffic leaves the sick cable" wait_for 10 leaves_by A B "$IB1"
	drop_forwarded D
	sleep 12
	flows_paused_at_most 5000 AB
	drop_nothing D
	check "large packets arrive once d forwards again" wait_for 10 carries_large A B
	drop_nothing B
}

case_host_stops_forwarding() {
	tcp_outlives A C drop_forwarded B
	meshctl doctor --json "$file" >/run/findings || true
	expect "only that host is blamed" transit-blocked@b findings_in /run/findings
	drop_nothing B
}

case_forwards_one_way() {
	tcp_outlives B D drop_forwarded C "iifname $IB0"
	meshctl doctor --json "$file" >/run/findings || true
	expect "only that host is blamed" transit-blocked@c findings_in /run/findings
	drop_nothing C
}

run_cases "$@"
