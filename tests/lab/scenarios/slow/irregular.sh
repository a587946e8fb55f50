# shellcheck shell=bash
# Six hosts in no regular shape use any path that is left, and no packet circles.
# lab: --systemd --hosts 6 --ports 4 --timeout 1500
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

file=$RIG_OUT/mesh.yaml
# When b dies, the way from e to a leads through two more of b's neighbours.
links=('a:1 b:1' 'b:2 c:1' 'b:3 d:1' 'b:4 e:1' 'c:2 d:2' 'd:3 e:2' 'c:3 f:1' 'f:2 a:2')

set_up() {
	topology "$file" 'mode: datagram' "${links[@]}"
	cable_as "$file"
	require "apply succeeds" meshctl apply --timeout 200 "$file"
	require "the mesh is calm" await_calm
}

# strike pull|silence LINK..., mend LINK...
strike() {
	local link ends
	for link in "${@:2}"; do
		read -ra ends <<<"${link^^}"
		if [[ $1 == pull ]]; then cable pull "${ends[0]}"; else cable loss "${ends[0]}" 100; fi
	done
}

mend() {
	local link ends
	for link; do
		read -ra ends <<<"${link^^}"
		cable plug "${ends[@]}" 2>/dev/null || cable loss "${ends[0]}" 0
	done
	require "the cables return" await_calm
}

# all_reach HOSTS
all_reach() {
	local names
	read -ra names <<<"${1,,}"
	each "$1" pings -W1 "${names[@]/%/-ib}"
}

# nothing_circles COMMAND...: while every host sends to every other, before and after the command.
nothing_circles() {
	local before host to senders=()
	before=$(expired_by_all)
	for host in $RIG_HOSTS; do
		for to in ${RIG_HOSTS#*"$host"}; do
			flow_start "$host$to" 50
			senders+=("$(<"/.rig/flow.$host$to.pid")")
		done
	done
	"$@"
	kill -KILL "${senders[@]}"
	wait "${senders[@]}" 2>/dev/null || true
	expect "no packet has circled" "$before" expired_by_all
}

without_cable() {
	local pair=${2//[^a-z]/}
	fails_over "${pair^^}" strike "$1" "$2"
	check "all hosts answer without $2" all_reach "$RIG_HOSTS"
	mend "$2"
}

case_any_cable() {
	local i ways=(pull silence)
	for i in "${!links[@]}"; do nothing_circles without_cable "${ways[i % 2]}" "${links[i]}"; done
}

without_host() {
	local own
	mapfile -t own < <(printf '%s\n' "${links[@]}" | grep "${2,}")
	strike "$1" "${own[@]}"
	sleep 0.15
	check "the others answer without $2" all_reach "${RIG_HOSTS/$2/}"
	mend "${own[@]}"
}

case_any_host() {
	local host i=0 ways=(silence pull)
	for host in $RIG_HOSTS; do nothing_circles without_host "${ways[i++ % 2]}" "$host"; done
}

parted_by() { strike silence "$@" && sleep 2 && mend "$@"; }

case_two_cables_part_the_mesh() {
	local pair
	for pair in 0:6 3:5 6:7; do nothing_circles parted_by "${links[${pair%:*}]}" "${links[${pair#*:}]}"; done
}

# What is left is a line.
case_three_cables_in_turn() {
	local i
	for i in 0 4 2; do fails_over "AB AE" strike silence "${links[i]}"; done
	check "all hosts answer" all_reach "$RIG_HOSTS"
	mend "${links[0]}" "${links[4]}" "${links[2]}"
}

case_a_circle_would_be_seen() {
	local before
	before=$(expired_by_all)
	on C ip route add 10.77.0.1 via 10.77.16.18 table 99
	on D ip route add 10.77.0.1 via 10.77.16.17 table 99
	# From a third host, since one that got its own packet back would drop it at once.
	on E ip route add 10.77.0.1 via 10.77.16.21 table 99
	each "C D E" on ip rule add priority 7000 to 10.77.0.1 lookup 99
	check "the packet is lost" not pings E -W1 a-ib
	check "and is counted" test "$(expired_by_all)" -gt "$before"
	each "C D E" on sh -c 'ip rule delete priority 7000; ip route flush table 99'
}

run_cases "$@"
