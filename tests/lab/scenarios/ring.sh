# shellcheck shell=bash
# A ring on the default routing, through one failure at a time.
# lab: --systemd --hosts 6 --timeout 1500
# shellcheck source=tests/lab/guest/ring-of-five.sh
. "$RIG/guest/ring-of-five.sh"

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

run_cases "$@"
