# shellcheck shell=bash
# What a take-over must name, refuse, finish or leave alone, on a pair with a second cable.
# lab: --systemd --hosts 2 --with ifupdown --with frr --timeout 1200
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

file=$RIG_OUT/pair.yaml

stanzas() { echo "$(host_root "$1")/etc/network/interfaces.d/ib"; }
refused() { check "a take-over is refused" exits 1 meshctl apply --take-over "$file"; }

set_up() {
	ring "$triangle"
	cable_as "$triangle"
	printf '%s\n' 'hosts: {a: {address: 10.15.15.1}, b: {address: 10.15.15.2}}' \
		'links: [{endpoints: [a:1, b:2], addresses: [192.168.1.1/30, 192.168.1.2/30]}]' >"$file"
	each "$RIG_HOSTS" on mkdir -p /var/cache/opensm
}

# start_unit SCRIPT: as A's own forking service, whose main process is the OpenSM of port 1.
start_unit() {
	printf '%s\n' '#!/bin/sh' "opensm -g $(guid A:1) &" 'echo $! >/run/sm.pid' "$1" |
		install /dev/stdin "$(host_root A)/usr/local/bin/storage"
	printf '%s\n' '[Service]' Type=forking PIDFile=/run/sm.pid ExecStart=/usr/local/bin/storage \
		>"$(host_root A)/etc/systemd/system/storage.service"
	on A sh -c 'systemctl daemon-reload; systemctl restart storage'
	wait_for 60 port_is A:1 Active
}

case_a_unit_that_runs_more() {
	start_unit "opensm -g $(guid A:2) -f /var/log/second.log & iperf3 --server --daemon"
	wait_for 60 port_is A:2 Active
	refused
	mentions "it names the unit and the rest" "storage.service.*port 0x.*, iperf3 .*sm: external"
	check "which runs on" on A pgrep iperf3
	on A systemctl stop storage
}

case_a_unit_with_no_main_process() {
	start_unit "iperf3 --server --daemon"
	on A sh -c 'sed -i /PIDFile/d /etc/systemd/system/storage.service; systemctl daemon-reload; systemctl restart storage'
	wait_for 60 on A pgrep opensm >/dev/null && sleep 2
	refused
	mentions "it names the unit" 'opensm \(storage.service\).* iperf3 '
	on A systemctl stop storage
}

case_a_unit_that_another_needs() {
	printf '%s\n' '[Unit]' Requires=storage.service '[Service]' 'ExecStart=sleep 1000' \
		>"$(host_root A)/etc/systemd/system/database.service"
	start_unit :
	on A systemctl start database
	refused
	mentions "it names the other unit" 'take down database.service'
	check "which runs on" on A systemctl is-active database
	on A systemctl stop storage
}

case_a_manager_that_holds_on() {
	local first
	first=$(host_root B)/etc/systemd/network/00-a.network
	printf '%s\n' '[Match]' "Name=$IB1" '[Network]' Address=192.168.1.2/30 ConfigureWithoutCarrier=yes >"$first"
	start_manager B systemd-networkd
	wait_for 30 prints 192.168.1.2 on B ip address show "$IB1" >/dev/null
	refused
	mentions "it names the file that would outrank its own" '^error: b: .*00-a.network; .*sorts after'
	local refusal=$output
	check "and has changed no host" not on A test -e /var/lib/ibmesh/plan.json
	mv "$first" "${first/00-a/50-a}"
	output=$refusal follow B 00-a.network
	check "under its new name it can be taken over" wait_for 20 meshctl apply --take-over --dry-run "$file"
	rm "${first/00-a/50-a}"
	on B sh -c "systemctl stop systemd-networkd.socket systemd-networkd; ip address flush $IB1"
}

case_a_partition() {
	echo 'Storage=0x8001,ipoib: ALL=full;' >"$(host_root A)/etc/opensm/partitions.conf"
	start_unit :
	wait_for 60 on A sh -c 'grep -qx 0x8001 /sys/class/infiniband/*/ports/1/pkeys/*'
	refused
	mentions "it names the partition" 'partition 0x8001.*sm: external'
	rm "$(host_root A)/etc/opensm/partitions.conf"
	on A systemctl stop storage
	cold_ports
	cable_as "$triangle"
}

case_a_bond() {
	modprobe bonding
	on A ip -batch - <<-END
		link add bond9 type bond mode active-backup
		link set $IB0 master bond9
	END
	check "doctor fails" exits 1 meshctl doctor "$file"
	mentions "and names the bond" "$IB0 is part of bond9"
	refused
	on A sh -c "ip link delete bond9; ip link set $IB0 down"
}

# by_hand HOST NUMBER INTERFACE
by_hand() {
	cat >"$(stanzas "$1")" <<-END
		allow-hotplug $3
		iface $3 inet static
		  address 192.168.1.$2/30
		auto lo:0
		iface lo:0 inet static
		  address 10.15.15.$2/32
	END
	cp "$(stanzas "$1")" "/run/stanzas.$1"
	printf '%s\n' "interface $3" ' ip ospf network point-to-point' ' ip ospf hello-interval 1' \
		'router ospf' " ospf router-id 10.15.15.$2" ' network 192.168.1.0/30 area 0' \
		' network 10.15.15.0/24 area 0' ' passive-interface mesh0' >"$(host_root "$1")/etc/frr/frr.conf"
	on "$1" sh -ec "ifup $3 lo:0; sed -i s/^ospfd=no/ospfd=yes/ /etc/frr/daemons; chown -R frr:frr /etc/frr
		systemctl enable --now frr" &>>"$RIG_OUT/frr.log"
}

# shellcheck disable=SC2016
holders_of() { on "$1" ip -4 -oneline address show to "$2" | awk '{ print $2 }' | xargs; }

# The cases from here on build on one another.
case_frr_and_a_killed_take_over() {
	start_unit :
	by_hand A 1 "$IB0" && by_hand B 2 "$IB1"
	require "the hand-made mesh works" wait_for 90 reaches A 10.15.15.2
	on A ip address add 192.168.9.1/24 dev "$IB0"
	check "apply is refused" exits 1 meshctl apply "$file"
	mentions "it names who sets what" '^error: a: 10\.15\.15\.1/32 on lo, which ifupdown sets in' 'FRR routes over'
	check "a take-over dies with its files in place" exits 1 on A strace -f -o /dev/null \
		-P /etc/network/interfaces.d -e inject=fsync:signal=KILL meshctl apply --local --take-over "$file"
	check "among them the stanzas" grep '^#ibmesh' "$(stanzas A)"
	require "the next finishes it" meshctl apply --take-over "$file"
	mentions "it names what it takes" '^b: taking over: ifupdown' '^b: taking over: FRR'
	expect "the old address is gone" '' holders_of A 192.168.9.1
	check "nothing brings the interface up" not grep '^allow-hotplug' "$(stanzas A)"
	each "$RIG_HOSTS" host_shutdown && each "$RIG_HOSTS" host_boot
	require "the mesh comes back" wait_for 90 reaches A 10.15.15.2
	check "FRR does not" not on A systemctl is-active frr
	on A ifup --all
	expect "the address has moved for good" mesh0 holders_of A 10.15.15.1
}

case_a_plug_moves() {
	cable pull A:1 && cable pull A:2 && cable plug A:2 B:2
	sed -i 's/\[a:1,/[a:2,/' "$file"
	wait_for 30 not port_is A:2 Down
	require "apply succeeds" meshctl apply "$file"
	expect "the address goes with it" "$IB1" holders_of A 192.168.1.1
	check "and answers" pings B a-rdma
}

case_rewritten_and_lost() {
	echo "iface $IB0 inet manual" | tee /run/theirs >"$(stanzas A)"
	: >"$(host_root B)/var/lib/ibmesh/taken-over.json"
	check "destroy fails" exits 1 meshctl destroy "$file"
	mentions "and says what is missing" '^error: a: .* was edited since.*192.168.1.1/30' '^warning: b: its record .* was lost' \
		'to give that up, delete /var/lib/ibmesh/taken-over.json'
	on A rm /var/lib/ibmesh/taken-over.json
	require "it then finishes" meshctl destroy "$file"
	check "their text stays" cmp /run/theirs "$(stanzas A)"
	check "the other's comes back without a record" cmp /run/stanzas.B "$(stanzas B)"
}

run_cases "$@"
