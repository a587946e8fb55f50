# shellcheck shell=bash
# A full mesh of four uses any path that is left, after a failure or under a drain.
# lab: --systemd --hosts 4 --ports 3 --timeout 400
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

file=$RIG_OUT/mesh.yaml

set_up() {
	topology "$file" 'a:1 b:1' 'a:2 c:1' 'b:2 c:2' 'a:3 d:1' 'b:3 d:2' 'c:3 d:3'
	cable_as "$file"
	require "apply succeeds" meshctl apply "$file"
}

before_case() { calm_or_end await_calm; }

case_two_cables_in_turn() {
	fails_over AB cable pull A:1
	fails_over "AB AC" cable pull A:2
	cable plug A:1 B:1
	cable plug A:2 C:1
}

through_c() { leaves_by A B "$(netdev A:2)" && leaves_by B A "$(netdev B:2)"; }

case_detour_of_a_drain_fails() {
	require "a-b is drained" meshctl drain --file "$file" --link 1
	require "its traffic goes through c" wait_for 10 through_c
	fails_over "AB BC" cable pull B:2
	cable plug B:2 C:2
	require "it does so again" wait_for 30 through_c
	drop_large C:2
	large_packets_return A B
}

run_cases "$@"
