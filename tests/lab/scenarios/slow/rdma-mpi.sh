# shellcheck shell=bash
# Open MPI on a triangle, over RDMA: by UCX with only what `meshctl env` prints, and by libfabric.
# lab: --systemd --with mpi --timeout 1500
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

words=250000 ports=({A,B,C}:{1,2})

set_up() {
	ring "$triangle" 'subnet_prefix: per-link'
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
}

# runs_by_rdma SETTINGS: those are shell commands, which each rank runs first.
runs_by_rdma() {
	local port
	local -A before
	for port in "${ports[@]}"; do before[$port]=$(rdma_bytes_sent "$port"); done
	require "the job runs" on A timeout 60 mpirun.openmpi --allow-run-as-root --host a,b,c \
		sh -c "$1 && exec mpi-all-to-all $words" </dev/null
	mentions "each rank checks its data" "^rank "{0,1,2}" of 3: all words are right"
	for port in "${ports[@]}"; do
		check "$port sent its share by RDMA" test $(($(rdma_bytes_sent "$port") - before[$port])) -ge $((4 * words))
	done
}

# shellcheck disable=SC2016
case_ucx() { runs_by_rdma 'eval "$(meshctl env ucx)"'; }

# A rank opens one device, and the lab's has both ports. The usual universe would need a larger
# completion queue than that card has.
case_libfabric() {
	runs_by_rdma "export OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi FI_PROVIDER='verbs;ofi_rxm' FI_UNIVERSE_SIZE=4"
}

run_cases "$@"
