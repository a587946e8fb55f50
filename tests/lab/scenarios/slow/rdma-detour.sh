# shellcheck shell=bash
# `rdma_detour` on a triangle, under an NFS mount that is exported to one link address. The cases
# build on one another.
# lab: --guest debian13 --systemd --shared-hcas --with nfs --timeout 3000
# shellcheck source=tests/lab/guest/nfs.sh
. "$RIG/guest/nfs.sh"

patience=200000

# describe LINE...
describe() {
	if [[ ${roce-} ]]; then
		topology "$triangle" 'medium: ethernet' "$@"
		printf '  - %s\n' '[a:ethA1, b:ethB2]' '[b:ethB1, c:ethC2]' '[c:ethC1, a:ethA2]' >>"$triangle"
	else
		ring "$triangle" "$@"
	fi
}

set_up() {
	[[ -z ${roce-} ]] || roce_cards {A,B,C}:{1,2}
	mend_ring
	note_state C
	describe
	require "apply succeeds" meshctl apply "$triangle"
	serve_share 10.77.16.1
}

is_soft() { [[ $(mount_port) == rxe_mesh_* ]]; }
is_on_card() { [[ $(mount_port) =~ ^(ibw0|cardA1)/1$ ]]; }
becomes() { rig_poll=1 require "the mount $2" wait_for "$1" "$2"; }
rping_both_ways() { check "rping from $1" rpings "$1" "$2" && check "and from $2" rpings "$2" "$1"; }

case_turning_it_on() {
	local before
	require "the mesh is calm" await_calm
	examine 0
	mentions "doctor suggests the key" rdma-no-standby '/mnt is mounted by RDMA from b' 'rdma_detour: true'
	describe 'rdma_detour: true'
	on C mount -t tmpfs none "/usr/lib/modules/$(uname -r)"
	check "a kernel without the driver is refused" exits 1 meshctl apply "$triangle"
	mentions "in so many words" '^error: c: .*rdma_rxe'
	check "and no host has changed" not plan_has A '"rdma"'
	on C umount "/usr/lib/modules/$(uname -r)"
	on C sh -c 'mkdir -p /etc/modprobe.d; echo blacklist rdma_rxe >/etc/modprobe.d/rxe.conf'
	check "and so is one that blacklists it" exits 1 meshctl apply "$triangle"
	on C rm /etc/modprobe.d/rxe.conf
	before=$(connections_made)
	under_load apply $patience require "apply succeeds" meshctl apply "$triangle"
	expect "the mount's connection is the same" "$before" connections_made
	check "the mesh is healthy" meshctl status "$triangle"
	doctor_is_content
	check "a program that binds to a link address still gets the card" \
		converse B 'rping -s -a 10.77.16.2 -C 1' A 'rping -c -a b-rdma -C 1'
	# shellcheck disable=SC2016
	check "env works" on A sh -c 'for library in mpi ucx nccl; do meshctl env $library; done'
	mentions "and names the devices to use" "UCX_NET_DEVICES='mesh0'" 'NCCL_IB_(HCA|DISABLE)'
	check "but not the soft one" not grep -E 'rxe_mesh|mesh-rdma' <<<"$output"
}

mend_and_return() { mend_ring && becomes 60 is_on_card; }

case_a_pulled_cable() {
	under_load 'a pulled cable' 10000 cable pull A:1
	check "the mount is on the soft path" is_soft
	rping_both_ways A B
	check "status tells" exits 1 meshctl status "$triangle"
	mentions "of the slow path" 'link 1: RDMA between a and b takes the slow path' '^rdma +up'
	check "and so do the metrics" prints '^ibmesh_link_rdma_detour\{link="1",peer="b"\} 1' on A meshctl metrics
	under_load 'its return' 10000 mend_and_return
	rping_both_ways A B
	check "events tells" meshctl events "$triangle"
	mentions "of both moves" 'a:.* b:.*RDMA to the slow path' 'got its RDMA back'
}

flap() {
	for _ in 1 2 3; do mend_ring && sleep 8 && cable loss A:1 100 && sleep 2; done
}

case_a_lossy_cable_keeps_its_rdma() {
	cable loss A:1 5
	require "IP leaves it" wait_for 60 prints '^1 .* degraded .* via c' on A sh -c 'meshctl status --local; true'
	check "RDMA does not" omits mesh-rdma on A ip route get 10.77.16.2
	mend_ring
	require "the mesh is calm" forget_flaps 'A B'
	becomes 60 is_on_card
}

case_a_silent_cable_that_flaps() {
	local before
	while_awaited 'a silent cable' 10000 'touch /mnt/awaited' cable loss A:1 100
	before=$(connections_made)
	flap
	check "the mount works" round_trip
	expect "and has not swung" "$before" connections_made
	mend_ring
	becomes 60 is_on_card # Though it is idle.
}

case_reboots() {
	under_load "the server's reboot" $patience host_reboot B
	becomes 10 is_on_card
	cable pull A:1
	becomes 10 is_soft
	under_load 'and again with the cable out' $patience host_reboot B
	check "the mount is on the soft path" is_soft
	host_reboot A
	check "the client mounts by the soft path at boot" is_soft
	check "and files go by it" round_trip
}

# ms_to_read FOLDER
ms_to_read() {
	local start=${EPOCHREALTIME/./}
	on A dd if="$1/large" of=/dev/null bs=1M iflag=direct status=none && ms_since "$start"
}

# Both take the same detour. A mount of another version shares nothing with the first.
case_how_slow_it_is() {
	head -c 30M /dev/zero >"$share/large"
	on A mount --mkdir -t nfs4 -o vers=4.1 b-ib:/ /run/by-tcp
	echo "  30 MiB take $(ms_to_read /mnt) ms by soft-RoCE, and $(ms_to_read /run/by-tcp) ms by TCP"
	check "the second was by TCP" prints 'by-tcp .*proto=tcp' on A cat /proc/mounts
	on A umount /run/by-tcp
	rm "$share/large"
}

case_others_are_kept_off() {
	on A sysctl -q net.ipv4.ip_forward=1
	ip route add 10.77.16.2 via "$(host_address A)"
	on B nft 'table ip lab { chain in { type filter hook prerouting priority -300;
		ip saddr 192.0.2.1 udp dport 4791 counter; ip saddr 192.0.2.1 udp dport 4792 counter; }; }'
	echo >/dev/udp/10.77.16.2/4791
	echo >/dev/udp/10.77.16.2/4792
	check "a packet from outside the mesh is forwarded" wait_for 5 prints '4792 counter packets 1' on B nft list table ip lab
	mentions "but not to the soft device" '4791 counter packets 0'
	on B nft 'add chain ip lab input { type filter hook input priority 0; }; add rule ip lab input iifname mesh-rdma drop'
	check "a firewall that shuts the soft path is noticed" exits 1 on A meshctl status --local
	mentions "and named" 'no TCP connection to 10.77.16.2, though segment rdma'
	on B nft delete table ip lab
}

case_it_is_not_taken_from_under_a_mount() {
	describe
	check "apply refuses" exits 1 meshctl apply "$triangle"
	mentions "for the mount's sake" '/mnt is mounted from b-rdma'
	describe 'rdma_detour: true'
	mend_and_return
}

case_hosts_that_are_no_neighbours() {
	sed -i '$d' "$triangle"
	require "the triangle becomes a line" meshctl apply "$triangle"
	rping_both_ways A C
}

case_destroy() {
	on A umount /mnt
	on B systemctl stop share
	require "destroy succeeds" meshctl destroy "$triangle"
	check "the soft devices are gone" wait_for 10 omits rxe_mesh rdma dev
	check "and the host is as it began" state_is_as_noted C
}

run_cases "$@"
