# shellcheck shell=bash
# For scenarios about where a running mesh's traffic goes. Includes mesh.sh.
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

# ring FILE [LINE]...: writes a ring of all hosts. Link n runs from port 1 of the nth host to port 2
# of the next. Three hosts make a triangle.
ring() {
	local hosts links=() i
	read -ra hosts <<<"${RIG_HOSTS,,}"
	for i in "${!hosts[@]}"; do links+=("${hosts[i]}:1 ${hosts[(i + 1) % ${#hosts[@]}]}:2"); done
	topology "$@" "${links[@]}"
}

# cable_line FILE: writes the topology of that ring without its last cable, and plugs it so.
cable_line() { ring "$1" && sed -i '$d' "$1" && cable_as "$1"; }

# mend_ring: plugs whatever is pulled of that ring, and ends all loss.
mend_ring() {
	local hosts i
	read -ra hosts <<<"$RIG_HOSTS"
	for i in "${!hosts[@]}"; do
		cable plug "${hosts[i]}:1" "${hosts[(i + 1) % ${#hosts[@]}]}:2" 2>/dev/null || true
		cable loss "${hosts[i]}:1" 0 2>/dev/null || true
	done
}

# mesh_address HOST: prints its host address, if the file has the hosts in the lab's order.
mesh_address() { echo "10.77.0.$(($(printf %d "'$1") - 64))"; }

# flow_start PAIR [MS [BYTES]]: starts a numbered UDP packet each way between two host addresses,
# every millisecond or every MS. A pair is written as AB. The sender outranks the hosts' programs, so
# that its gaps are the network's.
flow_start() {
	local log=/.rig/flow.$1 one=${1:0:1} other=${1:1}
	: >"$log"
	nice -n -15 udp-stream "/.rig/hosts/$one/net" "$(mesh_address "$one")" \
		"/.rig/hosts/$other/net" "$(mesh_address "$other")" "${@:2}" >>"$log" 2>&1 &
	echo $! >"$log.pid"
	wait_for 20 test -s "$log" && has_line '^flowing$' "$(<"$log")" || ! cat "$log"
}

# flow_stop PAIR: sets flow_sent, flow_lost and flow_gap_ms, the longest time in which nothing arrived
# at one end. It waits up to 10 s for the flow to resume, and fails if it does not.
flow_stop() {
	local log=/.rig/flow.$1 status=0 id
	id=$(<"$log.pid")
	kill "$id"
	wait "$id" || status=$?
	[[ $(<"$log") =~ sent=([0-9]+)\ lost=([0-9]+)\ longest_gap_ms=([0-9]+) ]] || ! cat "$log" || return
	# shellcheck disable=SC2034 # for the caller
	flow_sent=${BASH_REMATCH[1]} flow_lost=${BASH_REMATCH[2]} flow_gap_ms=${BASH_REMATCH[3]}
	return "$status"
}

# report HOST: prints meshd's report, without the cost of a process.
report() {
	local pid line
	read -r pid <"/.rig/hosts/$1/pid" && read -r line <"/proc/$pid/root/run/ibmesh/report.json" &&
		echo "$line"
} 2>/dev/null

# link_is HOST ID HEALTH, is_calm HOST...: as meshd reports. Calm is all steady, with no problem.
link_is() { [[ $(report "$1") =~ \"health\":\"$3\",[^{}]*\"id\":$2[,}] ]]; }

is_calm() {
	local host text
	for host; do
		text=$(report "$host")
		[[ $text == *'"problems":[]'* && ! $text =~ absent|no-carrier|silent|settling ]] || return
	done
}

# await_calm: waits until every host is calm.
await_calm() {
	local host
	# shellcheck disable=SC2086
	wait_for 60 is_calm $RIG_HOSTS && return
	for host in $RIG_HOSTS; do echo "$host: $(report "$host")"; done
	return 1
}

# calm_or_end COMMAND...: for before_case. Once the mesh is broken, each case would only time out.
calm_or_end() {
	check_run "the mesh is calm before the case" "$@" && return
	check_diagnose before_case $((EPOCHSECONDS - 90))
	kill $$
	exit 1
}

# is_unlocked HOST: no apply or destroy is running there.
is_unlocked() { on "$1" flock --nonblock /run/ibmesh.lock true; }

# never_demoted HOST: since its meshd started.
never_demoted() { report "$1" && [[ ! $(report "$1") =~ \"demotions\":[1-9] ]]; }

# plan_has HOST TEXT: the plan that it has stored holds that text.
plan_has() { [[ $(<"$(host_root "$1")/var/lib/ibmesh/plan.json") == *"$2"* ]]; }

# fresh_meshd HOSTS: restarts it, so that it holds no flaps against any cable.
fresh_meshd() { each "$1" on systemctl restart meshd && await_calm; }

# forget_flaps HOSTS: the same, unless they hold none. A restart costs the guest seconds.
forget_flaps() { if each "$1" never_demoted >/dev/null; then await_calm; else fresh_meshd "$1"; fi; }

# leaves_by HOST TO INTERFACE: the kernel's choice for packets to another host.
leaves_by() { [[ $(on "$1" ip route get "$(mesh_address "$2")" 2>&1) == *" dev $3 "* ]]; }

# port_towards HOST TO: prints the port by which the kernel sends there, such as A:2.
port_towards() {
	local route port
	route=$(on "$1" ip route get "$(mesh_address "$2")" from "$(mesh_address "$1")") || return
	for ((port = 1; port <= RIG_PORTS; port++)); do
		[[ $route != *" dev $(netdev "$1:$port") "* ]] || { echo "$1:$port" && return; }
	done
	return 1
}

# pings_all HOST: every host, by name.
pings_all() {
	local names
	read -ra names <<<"${RIG_HOSTS,,}"
	pings "$1" "${names[@]/%/-ib}"
}

# add_default_route HOST, leaked HOST: with IPv6 off, all that it sends is a leak.
add_default_route() {
	on "$1" sh -ec 'ip link add leak0 type dummy
		echo 1 >/proc/sys/net/ipv6/conf/leak0/disable_ipv6
		printf "%s\n" "link set leak0 up" "address add 198.51.100.2/24 dev leak0" \
			"route add default via 198.51.100.1" | ip -batch -'
}

leaked() { on "$1" cat /sys/class/net/leak0/statistics/tx_packets; }

# forwarded HOST: prints how many packets it has forwarded.
forwarded() {
	# shellcheck disable=SC2016
	on "$1" awk '/^Ip: [0-9]/ { print $7 }' /proc/net/snmp
}

# expired_by_all: prints how many packets the hosts have dropped for a bad header, as when a packet
# has circled until its TTL ran out.
expired_by_all() {
	# shellcheck disable=SC2016
	each "$RIG_HOSTS" on awk '/^Ip: [0-9]/ { print $5 }' /proc/net/snmp | awk '{ sum += $1 } END { print sum }'
}

# swallow PORT [MATCH]: what leaves by that port is lost, as if on the cable, so the sender is not
# told. A rule at the far end would not do, since meshd reads ahead of it. `nft flush ruleset` ends it.
swallow() {
	on "${1%:*}" sh -ec "[ -e /sys/class/net/sink0 ] || ip link add sink0 type dummy
		nft 'table netdev lab { chain out${1#*:} {
			type filter hook egress device $(netdev "$1") priority 0; ${2-} fwd to sink0; }; }'"
}

# silence_host HOST: on a ring. Its cables keep their carrier.
silence_host() { cable loss "$1:1" 100 && cable loss "$1:2" 100; }

# reload_driver HOST: its IPoIB interfaces go, and new ones come. Leaving a namespace does that
# for one card alone.
reload_driver() { unload_driver "$1" && load_driver "$1"; }

# The interfaces go first, and their connections are awaited: Linux 6.1 warns if IPoIB loses its
# card while one still has sends outstanding.
unload_driver() {
	local enter=(nsenter --net="/.rig/hosts/$1/net")
	[[ -e /run/netns/away ]] || ip netns add away || return
	"${enter[@]}" ip -brief link show type ipoib | awk '{ print "link set", $1, "netns away" }' |
		"${enter[@]}" ip -batch - &&
		wait_for 30 omits ' type RC ' "${enter[@]}" rdma resource show qp >/dev/null &&
		"${enter[@]}" rdma dev set "$(hca "$1")" netns away
}

load_driver() {
	nsenter --net=/run/netns/away rdma dev set "$(hca "$1")" netns "$1" &&
		rig_interface_moves "$1" | ip -batch -
}

# findings_in FILE: prints the errors and warnings in doctor's JSON, each as CODE@PLACE, where the
# place is a link's id or a host.
findings_in() {
	json '[.findings[] | select(.severity != "info") | "\(.code)@\(.link // .host)"] | join(" ")' "$1"
}

# serve_nfs HOST: a share with the folder from-b, for the layer nfs.
serve_nfs() {
	modprobe -a nfsd nfsv4
	on "$1" sh -ec 'mkdir -p /srv/share /var/lib/nfs; touch /var/lib/nfs/etab
		mount -t tmpfs share /srv/share; mkdir /srv/share/from-b
		mount -t nfsd nfsd /proc/fs/nfsd
		exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check 10.77.0.0/24:/srv/share
		rpc.mountd -N 3; rpc.nfsd -N 3 --grace-time 10 1'
}
