# shellcheck shell=bash
# A ring of four carries traffic while it is upgraded host by host. The cases build on one another.
# lab: --systemd --with old-release --with bird2 --hosts 4 --timeout 900
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

file=$RIG_OUT/ring.yaml
pairs=(AC CA BD DB AB CD)

set_up() {
	cp build/old-release.deb "$RIG_OUT/old.deb"
	cp build/dev/ibmesh.deb "$RIG_OUT/new.deb"
	each "$RIG_HOSTS" remove_staged_copy
	require "the old package is installed" each "$RIG_HOSTS" on dpkg --install "$RIG_OUT/old.deb"
	ring "$file" 'mode: datagram'
	cable_as "$file"
	require "the old release applies" on A meshctl apply "$file"
	require "the mesh is calm" await_calm
	sleep 10 # OSPF may still be spreading the costs.
}

# upgrade HOST...: with a ping between each pair, and a stream across the ring.
upgrade() {
	local pair host
	for pair in "${pairs[@]}"; do ping_start "$pair" "${pair:0:1}" "$(mesh_address "${pair:1}")" -i 0.1; done
	stream_start 5000 A C c-ib 200
	for host; do
		require "$host takes the new package" on "$host" dpkg --install "$RIG_OUT/new.deb"
		require "the mesh is calm" await_calm
		sleep 8
	done
	for pair in "${pairs[@]}"; do
		ping_stop "$pair"
		expect "no ping of $ping_sent is lost on $pair" 0 echo "$ping_lost"
	done
	check "the stream is whole" stream_stop 5000
}

case_half_way() {
	upgrade A B
	check "the new release finds the mesh healthy" on A meshctl status
	check "and so does the old" on C meshctl status
}

avoids_link_1() {
	leaves_by A B "$IB1" && leaves_by B A "$IB0" && leaves_by A C "$IB1" && leaves_by C A "$IB0" &&
		leaves_by B D "$IB0" && leaves_by D B "$IB1"
}

case_a_lossy_cable_is_left() {
	cable loss A:1 3
	require "by old hosts and new" wait_for 40 avoids_link_1
	ping_start lossy A b-ib
	sleep 3
	ping_stop lossy
	expect "no ping is lost on the way round" 0 echo "$ping_lost"
	mend_ring
	require "the mesh is calm" await_calm
	sleep 10
}

case_a_cable_between_the_releases_fails() {
	cable loss B:1 100
	check "every host is reached" wait_for 30 each "$RIG_HOSTS" pings_all
	mend_ring
	require "the mesh is calm" await_calm
	sleep 10
}

case_the_rest() { upgrade C D; }

run_cases "$@"
