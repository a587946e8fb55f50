# shellcheck shell=bash
# For scenarios that run RDMA programs. Includes neighbours.sh.
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

# listens HOST: for TCP on the port of the pingpongs and of perftest, or with the connection manager.
listens() {
	[[ $(on "$1" ss -Hltn sport = 18515) || $(on "$1" rdma resource show cm_id) =~ LISTEN.*\ pid\  ]]
}

# converse SERVER 'COMMAND' CLIENT 'COMMAND': both must succeed.
converse() {
	local server status=0
	# shellcheck disable=SC2086
	spawn "$1" timeout 60 $2
	server=$!
	# shellcheck disable=SC2086
	{ wait_for 30 listens "$1" && on "$3" timeout 60 $4; } || status=$?
	((status == 0)) || kill "$server"
	wait "$server" && return "$status"
}

# rpings FROM TO: by the -rdma name, with every byte checked.
rpings() {
	local said status=0
	said=$(converse "$2" 'rping -s -a 0.0.0.0 -C 5 -S 9000 -V' "$1" "rping -c -a ${2,}-rdma -C 5 -S 9000 -V -v") || status=$?
	((status == 0)) && has_line '^ping data: rdma-ping-4' "$said"
}

# reconnects_by PORT_OF_A PORT_OF_B: within two seconds, A and B each get a byte to the other's -rdma
# name, from those ports. Both run `rdma-byte serve`.
reconnects_by() {
	local start=${EPOCHREALTIME/./} ports took
	ports=$(
		{ echo "A:$(on A timeout 4 rdma-byte send b-rdma)"; } &
		echo "B:$(on B timeout 4 rdma-byte send a-rdma)"
		wait
	)
	took=$(((${EPOCHREALTIME/./} - start) / 1000))
	echo "  ${ports//$'\n'/ and } after $took ms" >&"$rdma_log"
	[[ $ports == *"A:$1"* && $ports == *"B:$2"* ]] && ((took <= 2000))
}
exec {rdma_log}>&1

# words_sent PORT: by the card's own counter, which takes in RDMA and IPoIB alike.
words_sent() { on "${1%:*}" cat "/sys/class/infiniband/$(hca "${1%:*}")/ports/${1#*:}/counters/port_xmit_data"; }

# rdma_bytes_sent PORT: all but what its IPoIB interface has sent.
rdma_bytes_sent() {
	echo $((4 * $(words_sent "$1") - $(on "${1%:*}" cat "/sys/class/net/$(netdev "$1")/statistics/tx_bytes")))
}
