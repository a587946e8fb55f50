# shellcheck shell=bash
# For benchmarks of ibmesh against tuned FRR, on a ring of all hosts. Includes outage.sh.
# The benchmark sets bfd_ms, the interval of BFD. It may set tightest_bfd_ms, a shorter one to try as
# well, and chords, cables across the ring that are written as for `topology`.
# shellcheck source=tests/lab/guest/outage.sh
. "$RIG/guest/outage.sh"

file=$RIG_OUT/ring.yaml
read -ra hosts <<<"$RIG_HOSTS"
chords=() tightest_bfd_ms='' trials=(1 2 3)
# By the real clock the CPU is about five times slower, and a packet every millisecond would fill it.
[[ -z $RIG_REAL_TIME ]] || flow_ms=10

interfaces_of() {
	local port
	for ((port = 1; port <= RIG_PORTS; port++)); do netdev "$1:$port"; done
}

start_frr() {
	local folder port
	folder=$(host_root "$1")/etc/frr
	rm -f "$folder/frr.conf"
	: >"$folder/zebra.conf"
	printf '%s\n' bfd ' profile fast' "  "{receive,transmit}"-interval $bfd_ms" >"$folder/bfdd.conf"
	printf '%s\n' 'interface mesh0' ' ip ospf '{'area 0',passive} 'router ospf' \
		" ospf router-id $(mesh_address "$1")" \
		' timers '{'throttle spf 0 10 1000','throttle lsa all 10','lsa min-arrival 10'} >"$folder/ospfd.conf"
	for port in $(interfaces_of "$1"); do
		on "$1" sysctl -q net.ipv4.conf."$port".{ignore_routes_with_linkdown=1,rp_filter=2,forwarding=1}
		printf '%s\n' "interface $port" \
			' ip ospf '{'area 0','network point-to-point','hello-interval 1','retransmit-interval 1',bfd,'bfd profile fast'} >>"$folder/ospfd.conf"
	done
	# shellcheck disable=SC2016
	on "$1" sh -ec 'install -d -o frr /run/frr; chown -R frr /etc/frr
		for daemon in zebra bfdd ospfd; do nice -n -10 /usr/lib/frr/$daemon --daemon; done' &>>"$RIG_OUT/frr.log"
}

# shellcheck disable=SC2016
stop_frr() { on "$1" sh -c 'pids=$(pidof zebra bfdd ospfd) || exit 0; kill $pids; while pidof -q zebra; do sleep 0.2; done'; }

# set_cost PORT [no]
set_cost() {
	on "${1%:*}" vtysh -d ospfd -c configure -c "interface $(netdev "$1")" -c "${2-} ip ospf cost 60000"
}

mend() {
	local chord
	mend_ring
	for chord in "${chords[@]^^}"; do
		cable plug "${chord% *}" "${chord#* }" 2>/dev/null || cable loss "${chord% *}" 0
	done
}

is_triangle() { ((${#hosts[@]} == 3)); }
has_transit() { ! is_triangle && ((${#chords[@]} == 0)); }

# is_direct [LINK]: but for that link, each host sends straight to both its neighbours on the ring.
# With none, A also sends to C through B, if it has no cable there.
is_direct() {
	local i next
	for i in "${!hosts[@]}"; do
		next=${hosts[(i + 1) % ${#hosts[@]}]}
		((i + 1 != ${1-0})) || continue
		leaves_by "${hosts[i]}" "$next" "$(netdev "${hosts[i]}:1")" &&
			leaves_by "$next" "${hosts[i]}" "$(netdev "$next:2")" || return
	done
	(($#)) || ! has_transit || { leaves_by A C "$(netdev A:1)" && leaves_by C A "$(netdev C:2)"; }
}

avoids_link_2() { leaves_by B C "$(netdev B:2)" && leaves_by C B "$(netdev C:1)"; }

bfd_is_up() { (($(on "$1" vtysh -d bfdd -c 'show bfd peers brief' | grep -cw up) == RIG_PORTS)); }

# Each router has these. It settles before each trial, so that the last is not held against it: meshd
# forgets its flaps, and OSPF's hold time runs down.
ibmesh_settles() { forget_flaps "A B" && wait_for 60 is_direct "$@"; }
FRR_settles() { wait_for 60 is_direct "$@" && rig_poll=0.5 wait_for 60 each "A B" bfd_is_up && sleep 2; }
ibmesh_drains() { meshctl drain --file "$file" --link 2; }
FRR_drains() { set_cost B:1 && set_cost C:2; }
ibmesh_undrains() { meshctl undrain --file "$file" --link 2; }
FRR_undrains() { set_cost B:1 no && set_cost C:2 no; }

# Each of these is one trial, and sets flow_gap_ms and flow_lost.
no_failure() { around AB true; }
pulled() { around AB cable pull A:1; }
silent() { around AB cable loss A:1 100; }

transit_host_dead() { around AC silence_host B; }

# The only way that is left is over the drained cable.
silent_under_a_drain() {
	require "link 2 is drained" avoids_link_2
	silent
}

# The cable that has taken over from a pulled one goes silent.
silent_after_another_failure() {
	cable pull A:1
	sleep 2
	around AB cable loss "$(port_towards A B)" 100
}

silence_in_edit() { require "apply is under way" start_edit "$file" $((8000 + trial)) && cable loss A:1 100; }

# The edit is of link 2, so the only way that is left is over the cable that apply has emptied.
silent_during_apply() {
	around AB silence_in_edit
	mend
	check "apply succeeds once the cable is back" wait $!
}

# row TRIAL [NOTE]: for $router, with $drained the link that is drained, if any.
row() {
	local trial gaps=() lost=() name="$router: ${1//_/ }${2:+, $2}"
	for trial in "${trials[@]}"; do
		require "the mesh is whole" "${router}_settles" ${drained:+"$drained"}
		"$1"
		gaps+=("$flow_gap_ms") lost+=("$flow_lost")
		mend
	done
	figure "$name" ms "${gaps[@]}"
	figure "$name" lost "${lost[@]}"
}

busy_rows() {
	row no_failure busy
	row pulled busy
	row silent busy
}

drained_row() {
	require "the mesh is whole" "${router}_settles"
	require "link 2 is drained" "${router}_drains"
	drained=2 row silent_under_a_drain
	require "the mesh is whole" "${router}_settles" 2
	require "link 2 is undrained" "${router}_undrains"
}

# spent PROGRAM...: prints the microseconds that they have run on A, and their private KiB.
spent() {
	# shellcheck disable=SC2016
	on A sh -c 'for pid in $(pidof "$@"); do cat /proc/$pid/task/*/schedstat /proc/$pid/status; done' sh "$@" |
		awk '/^[0-9]/ { ns += $1 } /^RssAnon/ { kib += $2 } END { printf "%d %d\n", ns / 1000, kib }'
}

# idle PROGRAM...: a flow runs afterwards, and shows what the lab alone does to it.
idle() {
	local before after kib
	require "the mesh is whole" "${router}_settles"
	sleep 2
	read -r before kib < <(spent "$@")
	sleep 10
	read -r after kib < <(spent "$@")
	figure "$router: idle CPU" us/s $(((after - before) / 10))
	figure "$router: private memory" KiB "$kib"
	flow_start AB "$flow_ms"
	sleep 3
	flow_stop AB
	figure "$router: no failure" ms "$flow_gap_ms"
	figure "$router: no failure" lost "$flow_lost"
}

all_rows() {
	if ((${#chords[@]})); then
		row silent_after_another_failure
		return
	fi
	row pulled
	row silent
	if is_triangle; then drained_row; else row transit_host_dead; fi
}

# bring_up MEDIUM: in place of the mesh of the case before.
bring_up() {
	local kind=plain port
	[[ ! -e $file ]] || require "destroy succeeds" meshctl destroy "$file"
	[[ $1 == ethernet ]] || kind=none
	for ((port = 1; port <= RIG_PORTS; port++)); do ethernet $kind "${hosts[@]/%/:$port}"; done
	ring "$file" 'mtu: 9000'
	topology "$file.chords" "${chords[@]}"
	tail -n +2 "$file.chords" >>"$file"
	mend
	require "apply succeeds" meshctl apply "$file"
	router=ibmesh
}

# FRR runs on ibmesh's addresses and subnet managers, with meshd stopped.
hand_to_frr() {
	require "the mesh is whole" ibmesh_settles
	sed -i '1i routing: none' "$file"
	require "apply takes the routes away" meshctl apply "$file"
	each "$RIG_HOSTS" on systemctl stop meshd
	each "$RIG_HOSTS" start_frr
	router=FRR
}

# bfd_downs HOST: prints how often its sessions have gone down.
bfd_downs() {
	on "$1" vtysh -d bfdd -c 'show bfd peers counters' | awk '/down events/ { n += $4 } END { print n }'
}

idle_frr() {
	idle zebra bfdd ospfd
	echo "  BFD runs at $bfd_ms ms, and its sessions on a have gone down $(bfd_downs A) times"
}

# measure MEDIUM
measure() {
	bring_up "$1"
	idle meshd
	all_rows
	! is_triangle || row silent_during_apply
	hand_to_frr
	idle_frr
	all_rows
	[[ $tightest_bfd_ms ]] || return 0
	local bfd_ms=$tightest_bfd_ms
	each "$RIG_HOSTS" stop_frr
	each "$RIG_HOSTS" start_frr
	idle_frr
	row silent
}

# measure_busy MEDIUM
measure_busy() {
	bring_up "$1"
	while_busy busy_rows
	hand_to_frr
	require "the mesh is whole" FRR_settles
	while_busy busy_rows
}

after_case() { each "$RIG_HOSTS" stop_frr && mend; }
