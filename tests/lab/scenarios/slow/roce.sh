# shellcheck shell=bash
# RDMA over an Ethernet triangle, with the kernel's own soft-RoCE, before and after a flap.
# lab: --guest debian13 --systemd --no-hcas --with mpi --timeout 2400
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

words=250000 ports=({A,B,C}:{1,2})

# Every host sees every device, so the names of those and of their interfaces must be unique.
roce_device() { echo "rxe${1/:/}"; }

set_up() {
	local port name
	ethernet plain "${ports[@]}"
	mend_ring
	modprobe rdma_rxe
	for port in "${ports[@]}"; do
		name=eth${port/:/}
		# Up, or the check of the cabling would set it down again, which soft-RoCE does not survive.
		on "${port%:*}" ip link set "$(netdev "$port")" name "$name" up
		on "${port%:*}" rdma link add "$(roce_device "$port")" type rxe netdev "$name"
	done
	printf '%s\n' 'medium: ethernet' 'links: [[a:rxeA1/1, b:ethB2], [b:rxeB1, c:ethC2],' "  [c:$(mac C:1), a:ethA2]]" >"$found"
	apply_found
}

# Soft-RoCE's own count, which takes in nothing but RDMA.
packets_sent() { cat "/sys/class/infiniband/$(roce_device "$1")/ports/1/hw_counters/sent_pkts"; }

# by_port PORT COMMAND...: it succeeds, and sends RDMA from that port.
by_port() {
	local before
	before=$(packets_sent "$1")
	"${@:2}" && (($(packets_sent "$1") > before))
}

perftest() { converse "${2%:*}" "$3 -R -n 20 -d $(roce_device "$2")" "${1%:*}" "$3 -R -n 20 -d $(roce_device "$1") $4"; }

programs_work() {
	local cable near far name program
	for cable in A:1-B:2 B:2-A:1 B:1-C:2 C:2-B:1 C:1-A:2 A:2-C:1; do
		near=${cable%-*} far=${cable#*-} name=${far%:*}
		require "rping from $near" by_port "$near" rpings "${near%:*}" "$name"
		for program in ib_{write,read,send}_bw; do
			check "$program from $near" by_port "$near" perftest "$near" "$far" "$program" "${name,}-rdma"
		done
	done
}

mpi_works() {
	local port
	local -A before
	for port in "${ports[@]}"; do before[$port]=$(packets_sent "$port"); done
	# shellcheck disable=SC2016
	require "the job runs" on A timeout 90 mpirun.openmpi --allow-run-as-root --host a,b,c \
		sh -c 'eval "$(meshctl env ucx)" && exec mpi-all-to-all '$words </dev/null
	mentions "each rank checks its data" "^rank "{0,1,2}" of 3: all words are right"
	for port in "${ports[@]}"; do
		check "$port sent its share by RDMA" test $(($(packets_sent "$port") - before[$port])) -ge $((4 * words / 4096))
	done
}

case_settings() {
	check "env works" on A sh -c 'meshctl env ucx && meshctl env nccl'
	mentions "and names the devices" "UCX_NET_DEVICES='rxeA1:1,rxeA2:1'" "NCCL_IB_HCA='=rxeA1:1,rxeA2:1'"
	check "but no GID" not grep GID_INDEX <<<"$output"
	check "RoCE has its largest MTU" prints 'active_mtu:.*4096' on A ibv_devinfo -d rxeA1
}

case_programs() { programs_work; }
case_mpi() { mpi_works; }

gid_of_link() { on A ibv_devinfo -v -d rxeA1 | grep -F ::ffff:10.77.16.1,; }

# Another address takes the slot that the link's had, so its GID's index moves.
case_after_a_flap() {
	local before
	before=$(gid_of_link)
	cable pull A:1
	on A sh -ec 'systemctl kill --signal STOP meshd; ip -4 address flush dev ethA1
		ip address add 198.51.100.1/32 dev ethA1; systemctl kill --signal CONT meshd'
	wait_for 30 prints 10.77.16.1 on A ip address show ethA1 >/dev/null
	on A ip address delete 198.51.100.1/32 dev ethA1
	mend_ring
	require "the mesh is healthy again" is_healthy
	check "the GID has moved from $before" test "$(gid_of_link)" != "$before"
	programs_work
	mpi_works
}

run_cases "$@"
