# shellcheck shell=bash
# Keeps the hosts and cables of a triangle busy. Includes pauses.sh.
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

# The lab's cables have no speed of their own, so there would be no queue to fill.
limit_speed() {
	local port
	for port in "$(netdev "$1:1")" "$(netdev "$1:2")"; do
		printf '%s\n' "qdisc add dev $port root handle 1: tbf rate 16mbit burst 16kb latency 1s" \
			"qdisc add dev $port parent 1:1 fq_codel" | on "$1" tc -batch - || return
	done
}

lift_speed_limit() { printf 'qdisc delete dev %s root\n' "$(netdev "$1:1")" "$(netdev "$1:2")" | on "$1" tc -batch -; }

# while_busy COMMAND...: each host computes without rest, and each cable carries all the TCP that it
# can, both ways.
while_busy() {
	local host pair hogs=() port=5000
	each "$RIG_HOSTS" limit_speed
	for host in $RIG_HOSTS; do
		spawn "$host" sh -c 'while :; do :; done'
		hogs+=($!)
	done
	for pair in AB BA BC CB CA AC; do
		stream_start $((++port)) "${pair:0:1}" "${pair:1}" "$(mesh_address "${pair:1}")"
	done
	"$@"
	kill "${hogs[@]}"
	for (( ; port > 5000; port--)); do check "the stream is whole" stream_stop $port; done
	each "$RIG_HOSTS" lift_speed_limit
}
