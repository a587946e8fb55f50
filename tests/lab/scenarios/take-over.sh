# shellcheck shell=bash
# Living with others: a mesh made by hand, an unmanaged host and an external OpenSM.
# lab: --systemd --with ifupdown --with network-manager --timeout 900
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

file=$RIG_OUT/topology.yaml

start_unit() { on "$1" systemctl start "${@:2}"; }
sm_units() { on "$1" systemctl list-units --plain --no-legend --state=running '*sm@*' | cut -d@ -f1; }

case_unmanaged_host_and_external_sm() {
	cat >"$file" <<-'YAML'
		hosts: {a: , b: , c: {managed: false}}
		links:
		  - {endpoints: [a:1, b:2], sm: external, mode: datagram}
		  - {endpoints: [b:1, c:2]}
	YAML
	cable_as "$file"
	start_unit B "opensm@$(guid B:2)"
	start_unit C "opensm@$(guid C:2)"
	management down C
	require "apply succeeds" meshctl apply "$file"
	mentions "it says what to set" '^c is not managed: .*10\.77\.16\.6/30, datagram mode and MTU 2044'
	expect "the external cable gets no SM of ours" '' sm_units A
	expect "and keeps OpenSM" $'mesh-sm\nopensm' sm_units B
	check "it carries traffic" pings A -Mdo -s2016 b-ib

	on C ip link set "$IB1" mtu 2044
	ipoib_up C:2 10.77.16.6/30
	check "the neighbour reaches the unmanaged host" on B meshctl wait c
	check "by name" pings B c-ib
	check "other hosts do not" not reaches A 10.77.16.6
	check "the mesh is healthy" wait_for 60 meshctl status "$file"

	on A sh -c 'sed -i s/2044/4092/ /var/lib/ibmesh/plan.json && systemctl reload meshd'
	check "meshd names an MTU that OpenSM's group holds down" wait_for 30 on A grep 'stays at 2044' /run/ibmesh/report.json
	on A ip link set "$IB0" promisc on promisc off # any event has meshd look again
	sleep 2
	expect "and sets it only once" 1 on A sh -c "journalctl -u meshd | grep -c 'info: set the MTU of $IB0 to 4092'"

	require "destroy succeeds" meshctl destroy "$file"
	expect "and leaves OpenSM running" opensm sm_units B
	on C ip address flush "$IB1"
	on B systemctl stop "opensm@$(guid B:2)"
	on C systemctl stop "opensm@$(guid C:2)"
	management up C
	cold_ports
}

by_ifupdown() {
	cat >"$(host_root A)/etc/network/interfaces.d/ib" <<-END
		auto $IB0 $IB1
		iface $IB0 inet static
		  address 192.168.1.1/30
		  up ip address add 10.15.15.1/32 dev lo
		  up ip route add 10.15.15.2 via 192.168.1.2 src 10.15.15.1
		iface $IB1 inet static
		  address 192.168.3.2/30
	END
	on A ifup "$IB0" "$IB1"
}

by_networkd() {
	local folder
	folder=$(host_root B)/etc/systemd/network
	printf '%s\n' '[Match]' "Name=$IB0" '[Network]' Address=192.168.2.1/30 >"$folder/ib0.network"
	printf '%s\n' '[Match]' "Name=$IB1" '[Network]' Address=192.168.1.2/30 >"$folder/ib1.network"
	start_manager B systemd-networkd
	require "networkd sets its address" wait_for 30 reaches B 192.168.1.1
	on B ip -batch - <<-'END'
		address add 10.15.15.2/32 dev lo
		route add 10.15.15.1 via 192.168.1.1 src 10.15.15.2
	END
}

by_network_manager() {
	local root
	root=$(host_root C)
	printf '%s\n' '[keyfile]' unmanaged-devices=interface-name:mgmt0 >"$root/etc/NetworkManager/conf.d/10-lab.conf"
	connection() {
		printf '%s\n' '[connection]' "id=$1" type=infiniband "interface-name=$1" '[infiniband]' \
			transport-mode=datagram '[ipv4]' method=manual "address1=$2" route-metric=150 \
			'[ipv6]' method=ignore |
			install -m 600 /dev/stdin "$root/etc/NetworkManager/system-connections/$1.nmconnection"
	}
	connection "$IB0" 192.168.3.1/30
	connection "$IB1" 192.168.2.2/30
	start_manager C NetworkManager
}

# Two that start together may each end up standing by for the other. The lower GUID goes first, and
# so has nothing to hand over.
start_opensm_in_turn() {
	local host
	for host in $RIG_HOSTS; do
		# A host's two instances would race to make it.
		mkdir -p "$(host_root "$host")/var/cache/opensm"
		start_unit "$host" opensm
		wait_for 60 port_is "$host:1" Active
	done
}

all_neighbours_answer() { pings A 10.15.15.2 192.168.3.1 && pings B 192.168.2.2; }
manager_state() { on C nmcli --terse --fields DEVICE,STATE device | grep ^ib | sort -t : -k 1,1 | xargs; }

case_hand_made_mesh() {
	cat >"$file" <<-'YAML'
		hosts: {a: {address: 10.15.15.1}, b: {address: 10.15.15.2}, c: }
		links:
		  - {endpoints: [a:1, b:2], addresses: [192.168.1.1/30, 192.168.1.2/30]}
		  - {endpoints: [b:1, c:2], addresses: [192.168.2.1/30, 192.168.2.2/30]}
		  - {endpoints: [c:1, a:2], addresses: [192.168.3.1/30, 192.168.3.2/30], mode: datagram}
	YAML
	cable_as "$file"
	start_opensm_in_turn
	by_ifupdown
	by_networkd
	by_network_manager
	require "the hand-made mesh works" wait_for 40 all_neighbours_answer
	each "$RIG_HOSTS" note_state
	cp "$(host_root A)/etc/network/interfaces.d/ib" /run/stanzas

	check "apply is refused" exits 1 meshctl apply "$file"
	mentions "it names all that is in the way" 'a: opensm .*--take-over' "a: ifupdown sets $IB0" \
		"b: systemd-networkd sets $IB1" "c: NetworkManager sets $IB0" 'a: a route to 10\.15\.15\.2' \
		'b: 10\.15\.15\.2/32 on lo'
	check "and changes nothing" each "$RIG_HOSTS" state_is_as_noted

	stream_start 5001 A B 10.15.15.2 20
	ping_start across A 10.15.15.2 -i 0.05
	require "--take-over succeeds" meshctl apply --take-over "$file"
	ping_stop across
	echo "  the longest gap in a ping was $ping_gap_ms ms"
	check "a stream on the old addresses goes on" stream_stop 5001
	expect "no link went down" $'0\n0' on A sh -c 'cat /sys/class/infiniband/*/ports/*/counters/link_downed'
	expect "a datagram link outgrows OpenSM's MTU" 4092 on A cat "/sys/class/net/$IB1/mtu"
	expect "NetworkManager keeps off" "$IB0:unmanaged $IB1:unmanaged" manager_state
	on A systemctl restart opensm
	expect "OpenSM stays out, even when restarted" $'mesh-sm\nmesh-sm' sm_units A
	check "a second apply needs no flag" meshctl apply "$file"
	mentions "and changes nothing" 'Nothing was changed'

	require "destroy succeeds" meshctl destroy "$file"
	check "the hand-made mesh works again" wait_for 60 all_neighbours_answer
	check "each host is as it was" wait_for 30 each "$RIG_HOSTS" state_is_as_noted
	check "and so are the stanzas" cmp /run/stanzas "$(host_root A)/etc/network/interfaces.d/ib"
}

run_cases "$@"
