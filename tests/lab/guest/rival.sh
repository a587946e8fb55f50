# shellcheck shell=bash
# For benchmarks of ibmesh against tuned FRR, on a ring of all hosts. Includes outage.sh.
# The benchmark sets bfd_ms, the shortest interval that the emulator bears with that many hosts.
# shellcheck source=tests/lab/guest/outage.sh
. "$RIG/guest/outage.sh"

file=$RIG_OUT/ring.yaml
read -ra hosts <<<"$RIG_HOSTS"

start_frr() {
	local folder port
	folder=$(host_root "$1")/etc/frr
	rm -f "$folder/frr.conf"
	: >"$folder/zebra.conf"
	# shellcheck disable=SC2154 # the benchmark sets it
	printf '%s\n' bfd ' profile fast' "  "{receive,transmit}"-interval $bfd_ms" >"$folder/bfdd.conf"
	printf '%s\n' 'interface mesh0' ' ip ospf '{'area 0',passive} 'router ospf' \
		" ospf router-id $(mesh_address "$1")" \
		' timers '{'throttle spf 0 10 1000','throttle lsa all 10','lsa min-arrival 10'} >"$folder/ospfd.conf"
	for port in "$(netdev "$1:1")" "$(netdev "$1:2")"; do
		on "$1" sysctl -q net.ipv4.conf."$port".{ignore_routes_with_linkdown=1,rp_filter=2,forwarding=1}
		printf '%s\n' "interface $port" \
			' ip ospf '{'area 0','network point-to-point','hello-interval 1','retransmit-interval 1',bfd,'bfd profile fast'} >>"$folder/ospfd.conf"
	done
	# shellcheck disable=SC2016
	on "$1" sh -ec 'install -d -o frr /run/frr; chown -R frr /etc/frr
		for daemon in zebra bfdd ospfd; do nice -n -10 /usr/lib/frr/$daemon --daemon; done' &>>"$RIG_OUT/frr.log"
}

# shellcheck disable=SC2016
stop_frr() { on "$1" sh -c 'kill $(cat /run/frr/*.pid)'; }

is_triangle() { ((${#hosts[@]} == 3)); }

# Each host sends straight to both its neighbours, and on a ring A sends to C through B.
is_direct() {
	local i next
	for i in "${!hosts[@]}"; do
		next=${hosts[(i + 1) % ${#hosts[@]}]}
		leaves_by "${hosts[i]}" "$next" "$(netdev "${hosts[i]}:1")" &&
			leaves_by "$next" "${hosts[i]}" "$(netdev "$next:2")" || return
	done
	is_triangle || { leaves_by A C "$(netdev A:1)" && leaves_by C A "$(netdev C:2)"; }
}

# Before each trial, so that the last one is held against nobody. OSPF lets a router speak once in 5 s.
ibmesh_settles() { fresh_meshd "A B C" && wait_for 60 is_direct && { is_triangle || sleep 4; }; }
FRR_settles() { wait_for 60 is_direct && sleep 2; }

silence_b() { cable loss B:1 100 && cable loss B:2 100; }

# pauses ROUTER WHAT TO COMMAND...
pauses() {
	local _ gaps=() lost=()
	for _ in "${trials[@]}"; do
		require "the ring is whole" "$1_settles"
		around_to "$3" "${@:4}"
		gaps+=("$ping_gap_ms") lost+=("$ping_lost")
		mend_ring
	done
	figure "$1: $2" ms "${gaps[@]}"
	figure "$1: $2" lost "${lost[@]}"
}

# The ping outranks the other programs, so that its gaps are the network's.
busy_pauses() {
	renice -n -15 -p $BASHPID >/dev/null
	pauses "$1" "no failure, busy" B true
	pauses "$1" "cable pulled, busy" B cable pull A:1
	pauses "$1" "cable silent, busy" B cable loss A:1 100
	renice -n 0 -p $BASHPID >/dev/null
}

# spent PROGRAM...: prints the microseconds that they have run on A, and their private KiB.
spent() {
	# shellcheck disable=SC2016
	on A sh -c 'for pid in $(pidof "$@"); do cat /proc/$pid/task/*/schedstat /proc/$pid/status; done' sh "$@" |
		awk '/^[0-9]/ { ns += $1 } /^RssAnon/ { kib += $2 } END { printf "%d %d\n", ns / 1000, kib }'
}

# measure ROUTER PROGRAM...
measure() {
	local before after kib
	pauses "$1" "cable pulled" B cable pull A:1
	pauses "$1" "cable silent" B cable loss A:1 100
	is_triangle || pauses "$1" "transit host dead" C silence_b
	require "the ring is whole" "$1_settles"
	read -r before kib < <(spent "${@:2}")
	sleep 10
	read -r after kib < <(spent "${@:2}")
	figure "$1: idle CPU" ms/s $(((after - before) / 10000))
	figure "$1: private memory" KiB "$kib"
	! is_triangle || while_busy busy_pauses "$1"
}

# compare MEDIUM: FRR has the same links, with ibmesh's addresses and subnet managers. meshd is stopped meanwhile.
compare() {
	[[ $1 == infiniband ]] || ethernet plain "${hosts[@]/%/:1}" "${hosts[@]/%/:2}"
	ring "$file" 'mtu: 9000'
	mend_ring
	require "apply succeeds" meshctl apply "$file"
	measure ibmesh meshd bird
	ring "$file" 'mtu: 9000' 'routing: none'
	require "apply succeeds" meshctl apply "$file"
	each "$RIG_HOSTS" on systemctl stop meshd
	each "$RIG_HOSTS" start_frr
	measure FRR zebra bfdd ospfd
	each "$RIG_HOSTS" stop_frr
	require "destroy succeeds" meshctl destroy "$file"
}
