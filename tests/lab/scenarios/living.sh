# shellcheck shell=bash
# Guests' networks, a segment, drain, events, speed and report, on a triangle whose link 1 is InfiniBand and
# whose others are Ethernet. The cases build on one another. slow/living-* have more of each.
# lab: --systemd --timeout 600
# shellcheck source=tests/lab/guest/living.sh
. "$RIG/guest/living.sh"

set_up() {
	ethernet plain B:1 C:{1,2} A:2
	ring "$file" "$(hosts_with_networks)" 'segments: {own: {addresses: {a: fd00::1/64, b: fd00::2/64, c: fd00::3/128}}}'
	mend_ring
	each "$RIG_HOSTS" add_guest
	each "$RIG_HOSTS" forward_for_guests
	require "apply succeeds" meshctl apply "$file"
}

case_networks() {
	check "guests and hosts reach each other" each "$RIG_HOSTS" guest_reaches_all
	cable loss B:1 100
	check "and do so by the detour" wait_for 10 each "B C" guest_reaches_all
	check "as does a segment" pings C a-own b-own
	wait_for 10 link_is B 2 silent
	mend_ring
	require "the mesh is calm" await_calm
}

case_drain() {
	watch_pairs AB BA
	require "drain succeeds" on A meshctl drain --link 1
	mentions "and warns for RDMA" 'only cable for RDMA between a and b'
	check "a drain that would part the mesh is refused" exits 1 on A meshctl drain c
	mentions "with the pair" 'without c, no working path is left from a to b'
	check "status finds the mesh healthy" on A meshctl status
	mentions "and shows the drain" '^1 .* up .* via c ' 'link 1: it has been drained since .*undrain --link 1'
	cable pull A:1
	wait_for 10 link_is A 1 no-carrier
	mend_ring
	require "the mesh is calm" await_calm
	require "undrain succeeds" on B meshctl undrain --link 1
	check "traffic is back on the cable" leaves_by A B "$IB0"
	nothing_was_lost AB BA
}

case_events() {
	require "events succeeds" sh -c "meshctl events --json --since -1h $file >/run/events"
	expect "each fault and drain stands once" '2 silent,1 drained,1 no-carrier,1 undrained' \
		json '[.events[] | select(.link) | "\(.link) \(.kind)"] | join(",")' /run/events
	check "a bad time is refused" exits 2 on A meshctl events --since 'last night'
}

case_speed() {
	require "speed succeeds" on A meshctl speed --link 1 --seconds 1
	mentions "by TCP and RDMA, both ways" '^1 +'{'a +b','b +a'}' +'{tcp,rdma}' +[1-9][0-9.]* [MG]b/s +97.0 Gb/s'
	check "nothing is left running" no_speed_test_runs
}

case_report() {
	require "report succeeds" sh -c "meshctl report $file >$RIG_OUT/report.html"
	check "it has the verdict and the events" cat "$RIG_OUT/report.html"
	mentions "of this mesh" '<h1>The mesh is healthy: 3 of 3' 'link 1 \(a:1 - b:2\) lost its carrier'
}

run_cases "$@"
