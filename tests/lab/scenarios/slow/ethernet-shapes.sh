# shellcheck shell=bash
# From cold ports to a running mesh and back, on triangles of each kind of Ethernet port.
# lab: --systemd --timeout 1500
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

case_ethernet() {
	ethernet plain {A,B,C}:{1,2}
	live_and_leave
}

# Here the cable that fails is the Ethernet one, and the detour is InfiniBand.
case_mixed() {
	ethernet none {A,B,C}:{1,2}
	ethernet plain A:1 B:2
	live_and_leave
}

case_thunderbolt() {
	ethernet thunderbolt {A,B,C}:{1,2}
	mend_ring
	discover_ring
	apply_found
	outlives cable pull A:1
	outlives cable loss A:1 100

	local name
	name=$(netdev A:1)
	cable pull A:1 && cable pull A:2
	check "status names the absent port" exits 1 meshctl status "$found"
	mentions "and its cause" 'no interface just now; a Thunderbolt'
	cable plug A:2 C:1 && cable plug A:1 B:2
	require "A's ports have changed names" test "$(netdev A:2)" = "$name"
	check "each is followed" is_healthy
	check "and the old file still fits" prints 'Nothing was changed' meshctl apply "$found"

	cable pull A:1 && cable pull A:2 && cable plug A:1 C:1 && cable plug A:2 B:2
	check "with its plugs swapped, status is not content" exits 1 meshctl status "$found"
	meshctl discover --update "$found" --in-place
	apply_found
	cable pull A:1 && cable pull A:2 && mend_ring
	meshctl discover --update "$found" --in-place
	apply_found

	cable pull A:1 && cable pull A:2
	host_reboot A
	check "boot does not wait long for absent ports" test "$(seconds_to_start A ibmesh-online)" -lt 25
	check "apply refuses to do without them" exits 1 meshctl apply "$found"
	check "unless it is forced" meshctl apply --force "$found"
	mend_ring
	check "they are taken up when they come" is_healthy
	require "destroy succeeds" meshctl destroy "$found"
	check "and leaves no address" omits 10.77 on A ip address
}

seconds_to_start() {
	local began ended
	{ read -r began && read -r ended; } < <(on "$1" systemctl show --value --property=ExecMain{Start,Exit}TimestampMonotonic "$2")
	((began > 0 && ended > began)) && echo $(((ended - began) / 1000000))
}

run_cases "$@"
