# shellcheck shell=bash
# TCP between two hosts through a segment, beside the bare mesh.
# lab: --systemd --hosts 2 --timeout 1200
# shellcheck source=tests/lab/guest/outage.sh
. "$RIG/guest/outage.sh"

file=$RIG_OUT/pair.yaml

# row WHAT ADDRESS
row() {
	local rates=()
	for _ in 1 2 3; do
		rates+=("$(on A iperf3 --json --time 1 --client "$2" | json '.end.sum_received.bits_per_second / 1e6 | round')")
	done
	figure "$1" Mb/s "${rates[@]}"
}

measure() {
	topology "$file" 'segments: {own: {addresses: {a: 10.20.0.1/24, b: 10.20.0.2/24}}}' 'a:1 b:2'
	cable_as "$file"
	require "apply succeeds" meshctl apply "$file"
	row 'bare mesh' b-ib
	row segment b-own
	require "destroy succeeds" meshctl destroy --force "$file"
}

set_up() { on B iperf3 --server --daemon; }
case_infiniband() { measure; }
case_ethernet() { ethernet plain A:1 B:2 && measure; }

run_cases "$@"
