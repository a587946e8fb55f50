# shellcheck shell=bash
# NFS over RDMA on a pair with two Ethernet cables, with soft-RoCE as their cards. The second cable
# cannot stand in for the first, so the mount needs `rdma_detour`.
# lab: --guest debian13 --systemd --no-hcas --with nfs --hosts 2 --timeout 1200
# shellcheck source=tests/lab/guest/nfs.sh
. "$RIG/guest/nfs.sh"

pair=$RIG_OUT/pair.yaml

set_up() {
	roce_cards {A,B}:{1,2}
	topology "$pair" 'medium: ethernet'
	printf '  - %s\n' '[a:ethA1, b:ethB2]' '[b:ethB1, a:ethA2]' >>"$pair"
	mend_ring
	require "apply succeeds" meshctl apply "$pair"
	serve_share 10.77.16.0/20
}

case_doctor_asks_for_the_detour() {
	check "doctor says so" prints 'rdma-no-standby' on A sh -c 'meshctl doctor --local; true'
	echo 'rdma_detour: true' >>"$pair"
	require "apply succeeds" meshctl apply "$pair"
}

case_the_first_cable_fails() {
	under_load 'a pulled cable' 10000 cable pull A:1
	mend_ring
	rig_poll=1 require "the mount returns to the card" wait_for 60 prints cardA1 mount_port
	under_load 'a silent cable' 10000 cable loss A:1 100
}

run_cases "$@"
