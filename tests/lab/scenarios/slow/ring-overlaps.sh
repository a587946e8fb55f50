# shellcheck shell=bash
# A ring through faults that overlap, and hosts that fail in part. The simulation covers their logic.
# lab: --systemd --hosts 6 --timeout 1500
# shellcheck source=tests/lab/guest/ring-of-five.sh
. "$RIG/guest/ring-of-five.sh"

case_host_crashes() {
	stream_start 5000 A C c-ib 200
	fails_over AC host_crash B
	check "the stream is whole" stream_stop 5000
	host_boot B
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
