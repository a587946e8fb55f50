# shellcheck shell=bash
# Segments on an InfiniBand triangle: one for guests on a, b and c, and one for the hosts themselves.
# a's bridge is ifupdown2's. The cases build on one another.
# lab: --systemd --with ifupdown2=A --timeout 1800
# shellcheck source=tests/lab/guest/guests.sh
. "$RIG/guest/guests.sh"

guests='  guests: {bridge: vmbr1, hosts: [a, b, c]}'
own='  own: {addresses: {a: [fd00:7::1/64, 10.20.0.1/24], b: [fd00:7::2/64, 10.20.0.2/24], c: [fd00:8::3/128, 10.20.0.3/24]}}'

# Of the guests 2 and 3, as DHCP gave them.
address_of() { in_guest "$1" ip -4 -oneline address show eth0 | grep -o '192\.168\.7\.[0-9]*/' | tr -d /; }
all_guests_answer() { guest_pings 1 "$(address_of 2)" "$(address_of 3)" && guest_pings 2 "$(address_of 3)"; }
global_ipv6_settings() { on A grep -r --exclude stable_secret '' /proc/sys/net/ipv6/conf/{all,default}; }

set_up() {
	modprobe -a bridge veth
	printf '%s\n' 'auto vmbr1' 'iface vmbr1 inet manual' '  bridge-ports none' '  bridge-stp off' '  bridge-fd 0' \
		'  bridge-ports-condone-regex ^(tap|veth|fwpr)' >>"$(host_root A)/etc/network/interfaces"
	on A ifreload --all
	add_bridge B
	ring "$triangle" 'mtu: 9000' segments: "$guests"
	cable_as "$triangle"
	global_ipv6_settings >/run/ipv6
	require "apply succeeds" meshctl apply "$triangle"
	mentions "and is content" 'The mesh answers' 'c: it has no Linux bridge vmbr1'
	add_bridge C
}

case_guests_share_a_subnet() {
	start_guest 1 A && start_guest 2 B && start_guest 3 C
	in_guest 1 ip address add 192.168.7.1/24 dev eth0
	printf '%s\n' 'interface eth0' 'start 192.168.7.20' 'end 192.168.7.99' 'lease_file /dev/null' >/run/udhcpd.conf
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' '[ "$1" != bound ] || ip address add "$ip/24" dev eth0' | install /dev/stdin /run/bound
	in_guest 1 /.rig/busybox udhcpd -a 10 /run/udhcpd.conf
	for guest in 2 3; do
		check "guest $guest gets a lease from another host's guest" in_guest $guest /.rig/busybox udhcpc -nq -i eth0 -s /run/bound
	done
	check "all reach each other" all_guests_answer
	check "with full packets" in_guest 1 ping -c 1 -W 2 -M 'do' -s 1472 "$(address_of 3)"
	for guest in 1 2 3; do in_guest $guest ip address add "fd00:9::$guest/64" dev eth0; done
	check "and by IPv6" wait_for 10 guest_pings 1 fd00:9::{2,3}
	check "the mesh is healthy" meshctl status "$triangle"
	mentions "and so is the segment" '^guests +up +8950 +vmbr1'
}

# move_guest N FROM TO: once its port is ready, it announces itself, as QEMU has it do.
move_guest() {
	nsenter --net="/.rig/hosts/$2/net" ip link set "tap$1" netns "$3"
	plug_guest "$1" "$3"
	wait_for 5 prints 'state forwarding' on "$3" bridge link show dev "tap$1" >/dev/null
	wait_for 5 prints 'state UP' in_guest "$1" ip link show eth0 >/dev/null
	in_guest "$1" /.rig/busybox arping -qUc 1 -I eth0 "$(address_of "$1")" || true
}

case_a_guest_moves() {
	ip netns exec g2 tcp-stream receive 5000 >/run/stream 2>&1 &
	local receiver=$!
	ip netns exec g1 tcp-stream send "$(address_of 2)" 5000 200 >>/run/stream 2>&1 &
	require "a stream opens" wait_for 10 grep -q connected /run/stream
	move_guest 2 B C
	check "the guest answers on its new host" all_guests_answer
	move_guest 2 C B
	sleep 2
	kill $!
	check "and its stream is whole" wait "$receiver"
	cat /run/stream
}

# costs_as_the_hosts COMMAND...
costs_as_the_hosts() {
	local hosts
	require "the mesh is calm" forget_flaps 'A B'
	require "the guests answer" wait_for 5 guest_pings 2 192.168.7.1
	ping_start hosts A b-ib
	guest_ping_start guests 1 "$(address_of 2)"
	"$@"
	sleep 2
	check "the hosts go on" ping_stop hosts
	hosts=$ping_gap_ms
	check "and the guests" ping_stop guests
	echo "  $*: the hosts paused $hosts ms, the guests $ping_gap_ms ms"
	check "within two pings of each other" test "$ping_gap_ms" -le $((hosts + 35))
	mend_ring
}

case_a_cable_fails() {
	costs_as_the_hosts cable pull A:1
	costs_as_the_hosts cable loss A:1 100
}

case_another_segment_comes() {
	require "the mesh is calm" await_calm
	guest_ping_start guests 1 "$(address_of 3)"
	ring "$triangle" 'mtu: 9000' segments: "$own" "$guests"
	require "apply succeeds" meshctl apply "$triangle"
	mentions "and is content" 'The mesh answers'
	check "the guests go on" ping_stop guests
	expect "and lose nothing" 0 echo "$ping_lost"
	check "hosts reach each other by name, in both families" pings A -6 -Mdo -s8900 b-own
	check "also one with a /128" pings C -6 a-own b-own
	check "and by IPv4" pings A -4 b-own c-own
	check "no global IPv6 setting has changed" diff /run/ipv6 <(global_ipv6_settings)
}

# What flannel's vxlan backend makes with --iface mesh-own. It is in no Debian package.
# set_up_flannel HOST N PEER
set_up_flannel() {
	on "$1" sh -ec "ip link add flannel.1 address 02:00:00:00:00:0$2 mtu 8900 up type vxlan id 1 local 10.20.0.$2 dev mesh-own dstport 8472 nolearning
		ip address add 10.244.$2.0/32 dev flannel.1
		ip neigh replace 10.244.$3.0 lladdr 02:00:00:00:00:0$3 dev flannel.1 nud permanent
		bridge fdb replace 02:00:00:00:00:0$3 dev flannel.1 dst 10.20.0.$3 self permanent
		ip route replace 10.244.$3.0/24 via 10.244.$3.0 dev flannel.1 onlink"
}

case_flannel() {
	set_up_flannel A 1 2 && set_up_flannel B 2 1
	check "its tunnel carries full packets" pings A -Mdo -s8872 10.244.2.0
	cable pull A:1
	check "also on a detour" wait_for 5 pings A -W1 -Mdo -s8872 10.244.2.0
	mend_ring
	each 'A B' on ip link delete flannel.1
}

has_let_in() { on A bridge fdb show dev mesh-guests | grep -q "^02:00:00:00:00:$1"; }

# send_from_management ID SOURCE DESTINATION: a frame from the address 02:00:00:00:00:ID.
send_from_management() {
	ip link add outside address "02:00:00:00:00:$1" up type vxlan local "$2" remote "$3" dstport 7789 srcport 600 601 \
		id "$(on A ip -details -json link show mesh-guests | json '.[0].linkinfo.info_data.id')"
	/.rig/busybox arping -qDc 1 -w 1 -I outside 192.168.7.250 || true
	ip link delete outside
}

send_from_outside() {
	send_from_management 01 192.0.2.1 "$(host_address A)"
	ip route replace 10.77.0.1 via "$(host_address A)"
	send_from_management 02 10.77.0.3 10.77.0.1
	ip route replace 10.77.0.1 via "$(host_address B)"
	send_from_management 03 10.77.0.3 10.77.0.1
	local id
	id=$(on A ip -details -json link show mesh-guests | json '.[0].linkinfo.info_data.id')
	printf '%b' "$(printf '08000000%06x00ffffffffffff02000000000488b5%0100d' "$id" 0 | sed 's/../\\x&/g')" >"$RIG_OUT/frame"
	on B runuser -u admin -- bash -c "cat $RIG_OUT/frame >/dev/udp/10.77.0.1/7789"
}

case_only_the_mesh_gets_in() {
	ip address add 10.77.0.3/32 dev lo
	each 'A B' on sysctl -q net.ipv4.conf.mgmt0.{rp_filter=0,forwarding=1} net.ipv4.conf.all.rp_filter=0
	send_from_outside
	check "no frame gets in, by any of the four ways" not has_let_in '0[1-4]'
	each 'A B' on sh -c 'systemctl stop meshd; nft delete table ip ibmesh'
	send_from_outside
	for id in 1 2 3 4; do check "without the rules, frame $id would" has_let_in "0$id"; done
	each 'A B' on sh -c 'sysctl -q net.ipv4.conf.mgmt0.forwarding=0; systemctl start meshd'
	ip address delete 10.77.0.3/32 dev lo
}

# finds REGEX: status fails, and says that.
finds() { check "status finds: $1" wait_for 30 prints "$1" meshctl status "$triangle"; }

case_faults() {
	require "the mesh is healthy" is_healthy
	on C nft 'table ip lab { chain c { type filter hook input priority 0; udp dport 7789 drop; }; }'
	finds '^c: segment guests brings it no frames from a, b'
	check "metrics say so" prints '^ibmesh_segment_up\{segment="guests"\} 0' on C meshctl metrics
	on C nft delete table ip lab

	on C nft 'table inet lab { chain c { type filter hook input priority 0; ip6 saddr fd00:7::/64 drop; }; }'
	finds '^a: it can open no TCP connection to fd00:8::3, though segment own'
	on C nft delete table inet lab

	on B ip link set tap2 mtu 9000
	finds '^b: vmbr1 or a guest on it has MTU 9000, but segment guests carries only 8950'
	on B ip link set tap2 mtu 1500

	on B sh -ec 'ip link add link mgmt0 name lan up type macvlan; ip link set lan master vmbr1'
	finds '^b: segment guests is kept out of vmbr1, whose port lan'
	check "as it is" omits mesh-guests on B ip link show master vmbr1
	on B ip link delete lan

	on A ip route add fd00:7::2 dev mgmt0
	finds '^a: its packets for fd00:7::2 do not take segment own'
	follow A 'ip route get'
	on A ip route delete fd00:7::2 dev mgmt0
	check "the mesh is healthy again" is_healthy
	check "report lists the segments" prints '<td data-name="Segment">own' meshctl report "$triangle"
}

case_reload_and_reboot() {
	require "the network reloads" on A ifreload --all
	check "the guests still reach each other" wait_for 2 all_guests_answer
	ip netns delete g1
	host_reboot A
	start_guest 1 A
	in_guest 1 ip address add 192.168.7.1/24 dev eth0
	check "and do so after a reboot" wait_for 20 all_guests_answer
	check "as do the hosts" pings A -6 b-own
}

case_a_segment_goes() {
	require "the mesh is healthy" is_healthy
	spawn B iperf3 -6 --server --one-off >/dev/null 2>&1
	wait_for 10 prints 5201 on B ss -ltn >/dev/null
	spawn A iperf3 -6 --client b-own --bitrate 10K --time 600 >/dev/null 2>&1
	local client=$!
	wait_for 10 prints 'ESTAB.*5201' on B ss -tn >/dev/null
	ring "$triangle" 'mtu: 9000' segments: "$guests"
	check "apply refuses while it is in use" exits 1 meshctl apply "$triangle"
	mentions "by that connection" '^error: a: it has . TCP connections? with b on port 5201'
	kill "$client"
	wait || true
	guest_ping_start guests 1 "$(address_of 3)"
	require "and then succeeds" meshctl apply "$triangle"
	check "the guests go on" ping_stop guests
	expect "and lose nothing" 0 echo "$ping_lost"
	check "nothing of it is left" omits 'mesh-own|fd00:[78]|b-own' on A sh -c 'ip address; ip -6 route; cat /etc/hosts'
}

case_destroy() {
	check "a dry run succeeds" meshctl destroy --dry-run "$triangle"
	mentions "and names the segment and its guests" '^b: would remove the segment mesh-guests' \
		'^warning: b: vmbr1 joins 1 guest'
	check "a real one is refused" exits 1 meshctl destroy "$triangle"
	for guest in 1 2 3; do ip netns delete "g$guest"; done
	wait_for 10 omits tap each "A B C" on ip link >/dev/null
	require "with no guests it succeeds" meshctl destroy "$triangle"
	check "no segment is left" omits mesh- each "$RIG_HOSTS" on ip link
}

run_cases "$@"
