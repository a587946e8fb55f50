# shellcheck shell=bash
# `rdma_detour` between separate kernels, which on Debian 12 are its own 6.1. Soft-RoCE stands in for the cards.
# lab: --apart --timeout 900
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

# describe LINE...
describe() {
	printf '%s\n' "$@" 'medium: ethernet' 'links: [[a:eth0, b:eth1], [b:eth0, c:eth1], [c:eth0, a:eth1]]' >"$RIG_OUT/triangle.yaml"
}

set_up() {
	each 'A B C' host_boot
	# shellcheck disable=SC2016
	each 'A B' on sh -ec 'for n in 0 1; do ip link set eth$n up; rdma link add card$n type rxe netdev eth$n; done'
	describe 'rdma_detour: true'
	require "apply succeeds" each 'A B C' on meshctl apply --local /.rig/out/triangle.yaml
	rig_poll=1 require "the mesh is healthy" wait_for 90 each 'A B C' on meshctl status --local
	on B sh -c 'rping -s -a 0.0.0.0 -P -S 9000 >/dev/null 2>&1 &'
}

rpings() { prints '^ping data: rdma-ping-4' on A timeout 20 rping -c -a b-rdma -C 5 -S 9000 -V -v; }
is_soft() { prints mesh-rdma on A ip route get 10.77.16.2; }

case_a_pulled_cable() {
	require "the server listens" wait_for 20 prints LISTEN on B rdma resource show cm_id
	check "rping works by the card" rpings
	cable pull A:1
	require "the route moves" wait_for 5 is_soft
	check "rping works by the soft path" rpings
	cable plug A:1
	rig_poll=1 require "the route returns" wait_for 60 not is_soft
	check "rping works again" rpings
}

# Such a kernel would hold meshd until the program ends.
case_the_device_is_open_when_it_is_turned_off() {
	describe
	check "apply tells of it" not on B meshctl apply --local --timeout 5 /.rig/out/triangle.yaml
	mentions "in so many words" 'end the program that has its RDMA device open'
	check "the tunnel is shut" prints 'state DOWN' on B ip link show mesh-rdma
	cable pull B:1
	check "meshd still finds detours" wait_for 10 on B ping -c 1 -W 1 c-ib
	on B pkill rping
	rig_poll=1 check "the device goes with the program" wait_for 60 omits rxe_mesh on B rdma dev
}

run_cases "$@"
