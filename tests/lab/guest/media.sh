# shellcheck shell=bash
# For scenarios about a ring of any media, which `discover` finds. Includes rdma.sh.
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

found=$RIG_OUT/found.yaml
read -ra host_names <<<"${RIG_HOSTS,,}"

# A cable from A to B that is in a bridge at both ends. With IPv6 off, all that it carries is ours.
add_bridged_cable() {
	local host
	ethernet plain A:5 B:5
	for host in A B; do
		on $host sh -ec 'ip link add vmbr0 type bridge mcast_snooping 0
			sysctl -q net.ipv6.conf.eth5.disable_ipv6=1 net.ipv6.conf.vmbr0.disable_ipv6=1
			printf "%s\n" "link set eth5 master vmbr0 up" "link set vmbr0 up" | ip -batch -'
	done
	cable plug A:5 B:5
}

# bridged_cable_is_untouched: it has carried no frame, and its link has come only once.
bridged_cable_is_untouched() {
	local seen
	seen=$(on A cat /sys/class/net/eth5/{statistics/{rx,tx}_packets,carrier_up_count,mtu})
	echo "$seen" && [[ ${seen//$'\n'/ } == '0 0 1 1500' ]]
}

discover_ring() {
	require "discover succeeds" sh -c "meshctl discover --ethernet ${host_names[*]} >$found"
	expect "it finds each cable" "${#host_names[@]}" grep -c endpoints "$found"
}

# shellcheck disable=SC2120 # few give it options
apply_found() {
	require "apply succeeds" meshctl apply "$found" "$@"
	mentions "and is content" 'The mesh answers'
}

is_healthy() { wait_for 60 meshctl status "$found" >/dev/null || meshctl status "$found"; }

# Whether A and B send to each other by the cable from A:1 to B:2, or by their other ports.
a_and_b_go() {
	local port=1
	[[ $1 == direct ]] || port=2
	leaves_by A B "$(netdev A:$port)" && leaves_by B A "$(netdev B:$((3 - port)))"
}

# outlives COMMAND...: a checked stream from A to B, and the largest pings, outlive that fault.
outlives() {
	require "traffic is direct" wait_for 60 a_and_b_go direct
	require "a stream opens" stream_start 5000 A B b-ib 2000
	sleep 1
	"$@"
	require "after $*, traffic goes round" wait_for 60 a_and_b_go round
	check "large packets pass" wait_for 10 pings A -s60000 b-ib
	sleep 1
	check "the stream is whole after $*" stream_stop 5000
	mend_ring
	require "the mesh is calm again" await_calm
}

# For the ring that mend_ring plugs, whatever its ports are.
live_and_leave() {
	mend_ring
	add_bridged_cable
	each "$RIG_HOSTS" note_state
	discover_ring
	check "it says why it leaves a port out" grep -E 'a:eth5 .* is part of vmbr0' "$found"
	check "and leaves each host as it was" each "$RIG_HOSTS" state_is_as_noted

	apply_found
	check "every host reaches every other" each "$RIG_HOSTS" pings_all
	outlives cable pull A:1
	outlives cable loss A:1 100
	host_reboot C
	check "C comes back after a reboot" wait_for 90 pings_all C
	check "and the mesh is healthy" is_healthy
	check "a second apply changes nothing" prints 'Nothing was changed' meshctl apply "$found"

	require "destroy succeeds" meshctl destroy "$found"
	check "each host is as it began" each "$RIG_HOSTS" state_is_as_noted
	check "the bridged cable was never touched" bridged_cable_is_untouched
	each "A B" on ip link delete vmbr0
	ethernet none A:5 B:5
}
