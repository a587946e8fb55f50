# shellcheck shell=bash
# Six hosts in no regular shape mend every single failure while BIRD is frozen, and no packet circles.
# lab: --systemd --with bird2 --hosts 6 --ports 4 --timeout 1500
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

file=$RIG_OUT/mesh.yaml
# When b dies, the way from e to a leads through two more of b's neighbours.
links=('a:1 b:1' 'b:2 c:1' 'b:3 d:1' 'b:4 e:1' 'c:2 d:2' 'd:3 e:2' 'c:3 f:1' 'f:2 a:2')

set_up() {
	topology "$file" 'mode: datagram' "${links[@]}"
	cable_as "$file"
	require "apply succeeds" meshctl apply --timeout 200 "$file"
	require "the mesh is calm" await_calm
	sleep 10 # OSPF may still be spreading the costs.
	each "$RIG_HOSTS" on systemctl kill --signal STOP ibmesh-bird
}

# strike pull|silence LINK..., mend LINK...
strike() {
	local link ends
	for link in "${@:2}"; do
		read -ra ends <<<"${link^^}"
		if [[ $1 == pull ]]; then cable pull "${ends[0]}"; else cable loss "${ends[0]}" 100; fi
	done
	sleep 1
}

has_no_dead_cable() { [[ ! $(report "$1") =~ no-carrier|silent|settling ]]; }

mend() {
	local link ends
	for link; do
		read -ra ends <<<"${link^^}"
		cable plug "${ends[@]}" 2>/dev/null || cable loss "${ends[0]}" 0
	done
	sleep 1
	require "the cables return" wait_for 60 each "$RIG_HOSTS" has_no_dead_cable
}

# all_reach HOSTS
all_reach() {
	local names
	read -ra names <<<"${1,,}"
	each "$1" pings -W1 "${names[@]/%/-ib}"
}

# A packet that circles is forwarded some sixty times.
nothing_circles() {
	local before after
	before=$(forwarded_by_all)
	# shellcheck disable=SC2016
	each "$RIG_HOSTS" on sh -c 'for to; do ping -q -c 1 -W 0.3 $to-ib & done; wait' sh "$@" &>/dev/null
	after=$(forwarded_by_all)
	echo "$((after - before)) packets were forwarded"
	((after - before < 60))
}

forwarded_by_all() { each "$RIG_HOSTS" forwarded | awk '{ sum += $1 } END { print sum }'; }

# Counts the packets whose TTL ran out.
# shellcheck disable=SC2016
expired_by_all() { each "$RIG_HOSTS" on awk '/^Ip: [0-9]/ { print $5 }' /proc/net/snmp | awk '{ sum += $1 } END { print sum }'; }

case_any_cable() {
	local i ways=(pull silence)
	for i in "${!links[@]}"; do
		strike "${ways[i % 2]}" "${links[i]}"
		check "all hosts answer without ${links[i]}" wait_for 5 all_reach "$RIG_HOSTS"
		mend "${links[i]}"
	done
}

case_any_host() {
	local host own i=0 ways=(silence pull)
	for host in $RIG_HOSTS; do
		mapfile -t own < <(printf '%s\n' "${links[@]}" | grep "${host,}")
		strike "${ways[i++ % 2]}" "${own[@]}"
		check "the others answer without $host" wait_for 5 all_reach "${RIG_HOSTS/$host/}"
		check "packets for $host do not circle" nothing_circles "${host,}"
		mend "${own[@]}"
	done
}

# Each pair parts the mesh.
case_two_cables() {
	local pair to
	for pair in 0:6 3:5 6:7; do
		strike silence "${links[${pair%:*}]}" "${links[${pair#*:}]}"
		for to in a e f; do check "packets for $to do not circle" nothing_circles $to; done
		mend "${links[${pair%:*}]}" "${links[${pair#*:}]}"
	done
}

case_a_circle_would_be_seen() {
	on C ip route add 10.77.0.1 via 10.77.16.18 table 7700
	on D ip route add 10.77.0.1 via 10.77.16.17 table 7700
	each "C D" on ip rule add priority 7000 to 10.77.0.1 lookup 7700
	check "by the same check" not nothing_circles a
	each "C D" on sh -c 'ip rule delete priority 7000; ip route flush table 7700 protocol boot'
}

case_bird_takes_over() {
	each "$RIG_HOSTS" on systemctl kill --signal CONT ibmesh-bird
	require "BIRD finds its neighbours again" wait_for 90 meshctl status "$file"
	sleep 10
	ping_start handover E a-ib
	strike silence "${links[0]}"
	check "the turned routes go" wait_for 20 omits '^7699:' on B ip rule
	sleep 5
	ping_stop handover
	check "and the hand-over adds no gap to the first, of $ping_gap_ms ms" test "$ping_lost" -lt 12
	mend "${links[0]}"
	sleep 10

	local host before
	before=$(expired_by_all)
	for host in C D E; do ping_start $host $host a-ib; done
	strike silence "${links[@]:0:4}"
	sleep 6
	for host in C D E; do
		check "$host reaches a without b" ping_stop $host
		echo "  when b died, $host lost $ping_lost pings, and its longest gap was $ping_gap_ms ms"
	done
	echo "  $(($(expired_by_all) - before)) packets circled"
	mend "${links[@]:0:4}"
	strike silence "${links[0]}" "${links[4]}" "${links[2]}"
	check "and BIRD mends more failures" wait_for 30 all_reach "$RIG_HOSTS"
}

run_cases "$@"
