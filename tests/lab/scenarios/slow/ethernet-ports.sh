# shellcheck shell=bash
# Which Ethernet ports ibmesh takes and which it leaves, and what it says of those that ail.
# lab: --systemd --with ifupdown=A --with network-manager=B --timeout 2400
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

before_case() {
	ethernet plain {A,B,C}:{1,2}
	ethernet none {A,B,C}:{3,4}
	mend_ring
	ring "$found"
}

after_case() { each "$RIG_HOSTS" on meshctl destroy --local >/dev/null 2>&1; }

# refuses REGEX [FLAG]...: and leaves every host as it was.
refuses() {
	each "$RIG_HOSTS" note_state
	check "apply refuses: $1" exits 1 meshctl apply "$found" "${@:2}"
	mentions "with the reason" "$1"
	check "and changes nothing" each "$RIG_HOSTS" state_is_as_noted
}

run_ip() { printf '%s\n' "${@:2}" | on "$1" ip -batch -; }

# stays_out REASON: of port A:1.
stays_out() {
	refuses "a:eth1 $1" --take-over --force
	check "discover leaves it out" prints "a:eth1 .* $1" meshctl discover --ethernet a b c
	check "and makes no link of it" not grep 'endpoints.*a:eth1' <<<"$output"
	ethernet plain A:1 && mend_ring
}

case_ports_in_use() {
	run_ip A 'link set eth1 up' 'address add 198.51.100.2/24 dev eth1' 'route add default via 198.51.100.1 table 9'
	stays_out 'carries a default route'
	run_ip A 'link set eth1 up' 'address add 2001:db8::2/64 dev eth1 nodad' \
		'route add ::/0 nexthop via fe80::1 dev mgmt0 nexthop via 2001:db8::1 dev eth1'
	stays_out 'carries a default route'
	on A ip -6 route flush default
	run_ip A 'link add link eth1 name eth1.7 type vlan id 7'
	stays_out 'has eth1.7 on top of it'
	run_ip A 'link add bond7 type bond' 'link set eth1 master bond7'
	stays_out 'is part of bond7'
	run_ip A 'link delete bond7' 'address add 198.51.100.2/24 dev eth1'
	stays_out 'is set down, but has an address'

	run_ip A 'link set eth1 up' 'address add 198.51.100.2/24 dev eth1'
	run_ip B 'link set eth2 up'
	refuses '198.51.100.2/24 on eth1 is not in the file.*--take-over'
	check "a login by that port is known to a local apply too" exits 1 on A \
		env SSH_CONNECTION='198.51.100.9 1 198.51.100.2 22' sh -c "env -u SSH_CONNECTION meshctl apply --local --take-over $found; exit"
	mentions "which refuses" 'a:eth1 carries the ssh connection'

	sed -i s/a:eth1/a:mgmt0/ "$found"
	refuses 'a:mgmt0 carries the ssh connection' --take-over --force
}

case_wrong_files() {
	cable pull A:1 && cable pull A:2 && cable plug A:2 B:2 && cable plug A:1 C:1
	refuses 'the plugs in a:eth. and a:eth. have changed places'
	cable pull A:1 && cable pull A:2 && mend_ring
	sed -i s/a:eth1/a:eth9/ "$found"
	refuses "a:eth9 does not exist; use one of that host's ports: eth1, eth2"
	sed -i 's,a:eth9,a:ibw0/1,' "$found"
	refuses 'a:ibw0/1 is in InfiniBand mode, not Ethernet'
	sed -i 's,a:ibw0/1,a:eth1,; s/, medium: ethernet//' "$found"
	refuses 'a:eth1 does not exist.*set .medium: ethernet.'
	ring "$found" 'mtu: 12000'
	refuses 'cannot carry packets of 12000 bytes.*at most 9978'
}

# Host C is the switch, and only two ports are on it.
case_a_switch() {
	ethernet plain {A,B}:3 C:{3,4}
	run_ip C 'link add switch type bridge' 'link set eth3 master switch up' 'link set eth4 master switch up' \
		'link set switch up'
	cable plug A:3 C:3 && cable plug B:3 C:4
	discover_ring
	check "its ports are named" grep -E '^# +a:eth3 .* is cabled to a switch' "$found"
	echo '  - {endpoints: [a:eth3, b:eth3]}' >>"$found"
	refuses '[ab]:eth3 is cabled to a switch'
	run_ip C 'link delete switch'
}

is_up() { [[ $(on "${1%:*}" ip -brief link show "$(netdev "$1")") == *[\<,]UP[,\>]* ]]; }

# A free port keeps it waiting.
case_interrupted() {
	local signal id
	ethernet plain A:3
	each "$RIG_HOSTS" note_state
	for signal in INT KILL; do
		set -m
		meshctl discover --ethernet a b c &>/dev/null &
		set +m
		require "discover sets a port up" wait_for 60 is_up A:3
		kill -"$signal" -- -$!
		check "after SIG$signal, each host is as it was" wait_for 30 each "$RIG_HOSTS" state_is_as_noted
		wait_for 30 each "$RIG_HOSTS" is_unlocked
	done
	meshctl discover --ethernet a b c &>/dev/null &
	id=$!
	require "discover sets a port up" wait_for 60 is_up A:3
	on A pkill -KILL --oldest --full '^meshctl agent'
	check "also if the agent itself is killed" wait_for 30 each "$RIG_HOSTS" state_is_as_noted
	! wait "$id" || fail "discover succeeds without that agent"
}

# arp_names HOST INTERFACE ADDRESS MAC
arp_names() { prints "lladdr $4 " on "$1" ip neighbour show "$3" dev "$2"; }

case_twins() {
	ethernet twins {A,B,C}:{1,2}
	mend_ring
	require "discover succeeds" sh -c "meshctl discover --ethernet a b c >$found"
	check "it pairs the twins up" grep -F 'endpoints: [a:eth1t, b:eth2t]' "$found"
	expect "in six links" 6 grep -c endpoints "$found"
	apply_found
	check "each twin answers for itself" arp_names A eth1 10.77.16.2 "$(mac B:2)"
	check "and so does the other" arp_names A eth1t 10.77.16.6 02:1b:00:01:02:02
	stream_start 5000 A B b-ib 2000
	cable pull A:1
	require "both links give way to the detour" wait_for 60 leaves_by A B eth2
	sleep 1
	check "the stream is whole" stream_stop 5000
	mend_ring
	meshctl destroy "$found"

	ring "$found"
	apply_found
	on A ip link set eth1t up
	cure A 'eth1t shares the socket'
}

case_renamed_and_reloaded() {
	apply_found
	on A sh -ec 'systemctl kill --signal STOP meshd; ip link set eth1 down
		ip link set eth1 name uplink address 02:99:00:00:00:01; systemctl kill --signal CONT meshd'
	check "a new name and address are followed" is_healthy
	check "by the traffic too" wait_for 30 leaves_by A B uplink
	check "and by apply" prints 'Nothing was changed' meshctl apply "$found"
	unload_ethernet A:1
	check "without its driver, it takes the detour" wait_for 30 pings A b-ib
	load_ethernet A:1
	check "and comes back with it" is_healthy
	check "to carry the traffic" wait_for 30 a_and_b_go direct
}

# finds CODE@PLACE
finds() {
	meshctl doctor --json "$found" >"$RIG_OUT/findings.json" || true
	[[ " $(findings_in "$RIG_OUT/findings.json") " == *" $1 "* ]] || ! cat "$RIG_OUT/findings.json"
}

case_commands() {
	apply_found
	expect "status gives the medium" 'ethernet 25 Gb/sec 9000 null null' \
		json '.links[0] | "\(.medium) \(.rate) \(.mtu) \(.mode) \(.master)"' <(meshctl status --json "$found")
	expect "doctor has nothing to say" '' json '.findings[]' <(meshctl doctor --json "$found")
	expect "no subnet manager runs" '' on A systemctl list-units --no-legend 'mesh-sm@*'
	check "graph shows it" prints 'link 1: up.*ethernet.*25 Gb/sec' meshctl graph "$found"
	check "metrics work" on A meshctl metrics
	mentions "and show it" 'link_medium.*medium="ethernet"} 1' 'rate_bytes.* 3125000000' 'counter="rx_crc_errors"'
	check "env works" on A meshctl env ucx
	mentions "and falls back on TCP" 'a:eth. has no RDMA device' "UCX_NET_DEVICES='mesh0'"
	cp "$found" "$found.before"
	check "discover --update needs no flag" meshctl discover --update "$found" --in-place
	check "and keeps the file" cmp "$found" "$found.before"

	cable pull A:1 && cable plug A:1 B:2 10000
	check "a slow link is named" wait_for 30 finds slow-link@1
	cable noise B:1 1
	check "so are growing error counters" wait_for 30 finds link-errors@2
	cable noise B:1 0
	on C sh -ec 'systemctl stop meshd; ip link set eth1 mtu 1500'
	check "and unequal MTUs" finds mtu-mismatch@3
}

# Crossed between one pair of hosts, they would carry IP all the same.
case_crossed_cables() {
	ethernet plain {A,B}:3
	cable plug A:3 B:3
	topology "$found" 'a:1 b:2' 'a:3 b:3'
	apply_found
	cable pull A:1 && cable pull A:3 && cable plug A:1 B:3 && cable plug A:3 B:2
	check "status is not content" exits 1 meshctl status "$found"
	mentions "and tells why" miswired
	check "discover follows the plugs" meshctl discover --update "$found" --in-place
	require "apply takes that file" meshctl apply --renumber "$found"
	check "and the mesh is healthy" is_healthy
}

has_address() { prints "inet $2" on "${1%:*}" ip address show "$(netdev "$1")"; }

case_take_over() {
	printf '%s\n' 'auto eth1' 'iface eth1 inet static' '  address 10.15.15.1/24' >>"$(host_root A)/etc/network/interfaces"
	cp "$(host_root A)/etc/network/interfaces" /run/interfaces
	on A ifup eth1
	start_manager B NetworkManager
	on B nmcli connection add type ethernet ifname eth1 con-name old ipv4.method manual ipv4.addresses 10.16.16.2/24 >/dev/null
	printf '%s\n' '[Match]' 'Name=eth1' '[Network]' 'Address=10.17.17.3/24' >"$(host_root C)/etc/systemd/network/old.network"
	start_manager C systemd-networkd
	on B ip link set eth2 up && on C ip link set eth2 up && on A ip link set eth2 up
	wait_for 60 has_address B:1 10.16.16.2 >/dev/null
	wait_for 60 has_address C:1 10.17.17.3 >/dev/null

	check "apply refuses" exits 1 meshctl apply "$found"
	mentions "and names each manager" {ifupdown,NetworkManager,systemd-networkd}' sets eth1'
	apply_found --take-over
	check "the old addresses are gone" omits '10\.1[567]\.' each "$RIG_HOSTS" on ip address
	require "destroy succeeds" meshctl destroy "$found"
	check "ifupdown has its file back" cmp "$(host_root A)/etc/network/interfaces" /run/interfaces
	check "and its address" has_address A:1 10.15.15.1
	check "so has NetworkManager" wait_for 60 has_address B:1 10.16.16.2
	check "and systemd-networkd" wait_for 60 has_address C:1 10.17.17.3
	cable pull A:1
	on B systemctl stop NetworkManager && on C systemctl stop systemd-networkd{.socket,}
	: >"$(host_root A)/etc/network/interfaces"
}

# Last, since the hosts share one kernel, and their cards do not come back.
case_no_infiniband() {
	local host
	for host in $RIG_HOSTS; do unload_driver "$host"; done
	rmmod ib_ipoib ib_umad
	discover_ring
	apply_found
	on A systemctl restart ibmesh-modules
	check "no InfiniBand module was loaded" omits '^ib_(ipoib|umad) ' lsmod
	expect "and doctor misses none" '' json '.findings[]' <(meshctl doctor --json "$found")
}

run_cases "$@"
