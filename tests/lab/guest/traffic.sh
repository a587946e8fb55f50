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

# report HOST: prints meshd's report, without the cost of a process.
report() {
	local pid line
	read -r pid <"/.rig/hosts/$1/pid" && read -r line <"/proc/$pid/root/run/ibmesh/report.json" &&
		echo "$line"
} 2>/dev/null

# link_is HOST ID HEALTH, is_calm HOST...: as meshd reports. Calm is all steady, with no problem.
link_is() { [[ $(report "$1") == *"\"health\":\"$3\",\"id\":$2"[,\}]* ]]; }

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

# never_suspected HOST: nor has it moved any traffic for a moment.
never_suspected() { omits 'is suspect' on "$1" journalctl --unit meshd; }

# fresh_meshd HOSTS: restarts it, so that it holds no flaps or repairs against anyone.
fresh_meshd() { each "$1" on systemctl restart meshd && await_calm; }

# leaves_by HOST TO INTERFACE: the kernel's choice for packets to another host.
leaves_by() { [[ $(on "$1" ip route get "$(mesh_address "$2")" 2>&1) == *" dev $3 "* ]]; }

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
		rpc.mountd -N 3; rpc.nfsd -N 3 1'
}
