# shellcheck shell=bash
# Many flows between two hosts with two cables, each shaped to one rate. It prints what they carry.
# lab: --systemd --hosts 2 --timeout 900
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

file=$RIG_OUT/pair.yaml
flows=({5000..5015})

sent_by() { on A cat "/sys/class/net/$(netdev "$1")/statistics/tx_bytes"; }

# By the receivers' own sockets.
received() { on B ss -Htin 'sport >= 5000' | grep -o 'bytes_received:[0-9]*' | awk -F: '{ n += $2 } END { print n }'; }

# is_busy PORT: it carries far more than the probes.
is_busy() {
	local before
	before=$(sent_by "$1")
	sleep 2
	(($(sent_by "$1") - before > 500000))
}

start_flows() { for flow in "${flows[@]}"; do stream_start "$flow" A B b-ib || return; done; }
flows_are_whole() { for flow in "${flows[@]}"; do stream_stop "$flow" || return; done; }

# with_parallel VALUE: applies that, and sets `rate` to the KiB a second that the flows then carry.
with_parallel() {
	local before start port
	topology "$file" "parallel: $1" 'mtu: 2044' 'a:1 b:1' 'a:2 b:2'
	require "apply succeeds" meshctl apply "$file"
	for port in A:1 A:2; do
		# Beneath the shaper is the queue that hosts have by default.
		printf "qdisc replace dev $(netdev $port) %s\n" 'root handle 1: tbf rate 8mbit burst 16k latency 1s' \
			'parent 1:1 fq_codel' | on A tc -batch -
	done
	require "the flows start" start_flows
	before=$(received) start=${EPOCHREALTIME/./}
	sleep 10
	rate=$((($(received) - before) * 1000000 / 1024 / (${EPOCHREALTIME/./} - start)))
	echo "  $1: $rate KiB/s"
}

# outlives COMMAND...: the flows leave the first cable, and come back to it.
outlives() {
	"$@"
	require "after $*, the cable is left" wait_for 10 not link_is A 1 steady
	check "the other carries on" is_busy A:2
	cable plug A:1 B:1 2>/dev/null || cable loss A:1 0
	require "the mesh is calm again" await_calm
	check "and flows come back" wait_for 60 is_busy A:1
}

share_and_leave() {
	local rate port
	each "$RIG_HOSTS" note_state
	cable plug A:1 B:1
	cable plug A:2 B:2
	with_parallel standby
	check "the second cable idles" not is_busy A:2
	check "the flows are whole" flows_are_whole
	with_parallel balance
	check "both cables work" each "A:1 A:2" is_busy
	outlives cable pull A:1
	outlives cable loss A:1 100
	check "no flow has broken" flows_are_whole
	check "the mesh is healthy" wait_for 60 meshctl status "$file"
	for port in B:1 B:2; do
		on B nft "table ip lab { chain c { type filter hook input priority 0; iifname $(netdev $port) ip daddr 10.77.0.2 drop; }; }"
		check "but not if the flows on $port alone are stopped" exits 1 meshctl status "$file"
		on B nft flush ruleset
	done
	check "a second apply changes nothing" prints 'Nothing was changed' meshctl apply "$file"
	require "destroy succeeds" meshctl destroy "$file"
	check "each host is as it began" each "$RIG_HOSTS" state_is_as_noted
}

case_on_infiniband() { share_and_leave; }

case_on_ethernet() {
	ethernet plain {A,B}:{1,2}
	share_and_leave
}

run_cases "$@"
