# shellcheck shell=bash
# NVMe over fabrics on a RoCE triangle, by the commands that `meshctl env nvme` prints. B has the disk,
# and A uses it. Soft-RoCE stands in for the cards. The cases build on one another.
# lab: --guest debian13 --apart --with nvme --timeout 1500
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

# apply_with LINE...: on each host by itself, as there is no management network.
apply_with() {
	printf '%s\n' "$@" 'medium: ethernet' 'mtu: 9000' \
		'links: [[a:eth0, b:eth1], [b:eth0, c:eth1], [c:eth0, a:eth1]]' >"$RIG_OUT/triangle.yaml"
	require "apply succeeds" each 'A B C' on meshctl apply --local /.rig/out/triangle.yaml
	rig_poll=1 require "the mesh is healthy" wait_for 90 each 'A B C' on meshctl status --local
}

set_up() {
	each 'A B C' host_boot
	# shellcheck disable=SC2016
	each 'A B' on sh -ec 'for n in 0 1; do ip link set eth$n up; rdma link add card$n type rxe netdev eth$n; done'
	apply_with
	on B modprobe brd rd_nr=2 rd_size=16384
}

# as_printed HOST COMMAND
as_printed() { on "$1" sh -c "eval \"\$(meshctl env nvme)\" && $2"; }

# written_by TRANSPORT: the sectors that A has written by that path.
written_by() {
	# shellcheck disable=SC2016
	on A sh -c 'for path in /sys/class/nvme/*; do
		[ "$(cat $path/transport)" != "$0" ] || awk "{ print \$7 }" $path/nvme*c*n1/stat; done' "$1"
}

# goes_by TRANSPORT
goes_by() {
	local before
	before=$(written_by "$1") && sleep 1 && (($(written_by "$1") > before))
}

rdma_device() { on A rdma resource show cm_id | sed -n 's|^link \([^/]*\)/.* state CONNECT .*|\1|p' | sort -u; }

# Each block is read back and checked soon after it is written.
start_load() {
	on A sh -c 'rm -f /run/fio.*; { fio --name load --filename /dev/nvme0n1 --direct 1 --ioengine libaio --iodepth 4 \
		--rw randwrite --bs 16k --rate_iops 20 --verify crc32c --verify_backlog 8 --verify_fatal 1 --time_based \
		--runtime 600 --lat_percentiles 1 --output-format terse --output /run/fio.out & echo $! >/run/fio.pid; wait $!; } &'
	require "fio writes by RDMA" wait_for 60 goes_by rdma
}

# Fields of fio's terse output: the error, the KiB read, and the longest read and write in microseconds.
stop_load() {
	local error kib read write pause_ms
	# shellcheck disable=SC2016
	require "fio has not given up" on A sh -c 'kill -INT "$(cat /run/fio.pid)"'
	require "and reports" wait_for 60 on A grep '^3;' /run/fio.out
	read -r error kib read write < <(awk -F ';' '{ print $5, $6, $39, $80 }' <<<"$output")
	pause_ms=$(((read > write ? read : write) / 1000))
	echo "  $1: $kib KiB checked, and the longest request took $pause_ms ms"
	check "no I/O error and no wrong byte" test "$error" = 0 -a "$kib" -gt 0
	check "no request took over 10 s" test "$pause_ms" -le 10000
}

outlives_a_cable() {
	start_load
	cable pull A:1
	check "I/O goes on by $2" wait_for 30 goes_by "$2"
	"${@:3}"
	cable plug A:1
	check "and returns to the card by itself" wait_for 60 is_on_card
	stop_load "$1"
}

is_on_card() { goes_by rdma && [[ $(rdma_device) == card0 ]]; }

case_as_printed() {
	check "a name that a reboot may change is refused" exits 2 as_printed B 'mesh_nvme_export /dev/ram0'
	on B ln -s ram0 /dev/the-disk
	require "the target's commands run, also twice" as_printed B 'mesh_nvme_export /dev/the-disk && mesh_nvme_export /dev/the-disk'
	cable pull A:1
	check "with the cable out, the initiator's fail" exits 1 as_printed A 'mesh_nvme_connect b'
	require "but the disk comes" wait_for 20 on A test -b /dev/nvme0n1
	cable plug A:1
	rig_poll=1 require "the mesh is healthy" wait_for 90 on A meshctl status --local
	require "a second run succeeds" as_printed A 'mesh_nvme_connect b'
	check "it is one disk with two paths" on A nvme list-subsys /dev/nvme0n1
	mentions "of which RDMA is preferred" 'rdma .*10.77.16.2.* live optimized' 'tcp .*10.77.0.2.* live non-optimized'
	check "doctor asks for no other standby" not grep rdma-no-standby <<<"$(on A meshctl doctor --local --json)"
}

case_a_pulled_cable() { outlives_a_cable 'without rdma_detour' tcp sleep 5; }

# The target's RDMA listens on the card alone, so the quicker TCP path still takes over.
case_with_rdma_detour() {
	apply_with 'rdma_detour: true'
	outlives_a_cable 'with rdma_detour' tcp sleep 5
}

is_on_soft_path() { check "it is on the soft path" prints '^rxe_mesh' rdma_device; }

case_rdma_alone() {
	require "the initiator lets go" on A nvme disconnect-all
	# shellcheck disable=SC2016
	require "the target listens on every address" on B sh -ec 'cd /sys/kernel/config/nvmet/ports
		rm */subsystems/*; echo 0.0.0.0 >7701/addr_traddr; ln -s "$PWD"/../subsystems/* 7701/subsystems'
	require "it is attached by RDMA alone" on A nvme connect --nqn nqn.2027-01.mesh.ibmesh:b --transport rdma \
		--traddr 10.77.16.2 --hostnqn nqn.2014-08.org.nvmexpress:uuid:77000000-0000-4000-8000-00000a4d0001 \
		--keep-alive-tmo 3 --reconnect-delay 1 --ctrl-loss-tmo -1
	require "the disk comes" wait_for 20 on A test -b /dev/nvme0n1
	outlives_a_cable 'by RDMA alone' rdma is_on_soft_path
}

run_cases "$@"
