# shellcheck shell=bash
# A ring of five on BIRD, beside hosts' own BIRD and FRR.
# lab: --systemd --with bird2 --with frr --hosts 5 --timeout 600
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

file=$RIG_OUT/ring.yaml

# With what two BIRDs can fight over: the main table, and BFD's port.
start_own_bird() {
	cat >"$(host_root "$1")/etc/bird/bird.conf" <<-END
		router id $(host_address "$1");
		protocol device { }
		protocol static { ipv4; route 203.0.113.0/24 blackhole; }
		protocol kernel { scan time 1; ipv4 { export all; }; }
		protocol bfd { neighbor $(host_address B) dev "mgmt0"; }
	END
	on "$1" systemctl start bird
}

# Its bfdd binds BFD's port on every address, and aborts if it cannot.
start_frr() {
	printf '%s\n' bfd " peer $(host_address A)" >"$(host_root "$1")/etc/frr/bfdd.conf"
	on "$1" sh -ec 'install -d -o frr /run/frr; rm /etc/frr/frr.conf; chown -R frr /etc/frr
		/usr/lib/frr/zebra --daemon; /usr/lib/frr/bfdd --daemon' &>>"$RIG_OUT/frr.log"
}

# The long way from A to B crosses a cable with a far smaller MTU.
set_up() {
	ring "$file"
	sed -i 's/\[c:1, d:2\]/{endpoints: &, mode: datagram, mtu: 2044}/' "$file"
	cable_as "$file"
	start_own_bird A
	require "apply succeeds" meshctl apply "$file"
	each "A C" add_default_route
}

shortest() { leaves_by A B "$IB0" && leaves_by B A "$IB1" && leaves_by A C "$IB0" && leaves_by C A "$IB1"; }
long_way() { leaves_by A B "$IB1" && leaves_by B A "$IB0" && leaves_by E B "$IB1" && leaves_by C A "$IB0"; }
settled() { await_calm && wait_for 60 shortest; }

before_case() { calm_or_end settled; }
after_case() { mend_ring; }

# OSPF may still be spreading the costs of the new cables, and a changing route can lose a packet.
case_all_hosts_answer() {
	check "by every host name" wait_for 20 each "$RIG_HOSTS" pings_all
	check "and by a far link's name" wait_for 20 pings A c-ib3 d-ib3
	check "a neighbour is reached with no gateway" omits via on A ip route get 10.77.0.2
	check "a far host, from the host address" prints 'src 10.77.0.1 ' on A ip route get 10.77.0.3
}

case_beside_other_routers() {
	start_frr B
	check "BIRD's route stays" prints '^blackhole 203.0.113.0/24 proto bird' on A ip route
	check "ours stay out of its table" omits '10\.77\..* proto bird' on A ip route
	check "its BFD session with FRR is up" wait_for 30 prints '^192.0.2.12 .* Up ' on A birdc show bfd sessions
	check "so is ours with that host" wait_for 20 prints '^10.77.16.2 .* Up ' \
		on A birdc -s /run/ibmesh-bird/bird.ctl show bfd sessions
}

# through_failure COMMAND...: streams from A, to a neighbour and beyond it, outlive the failure.
through_failure() {
	stream_start 5000 A B b-ib 200
	stream_start 5001 A C c-ib 200
	"$@"
	require "traffic goes the long way" wait_for 60 long_way
	check "the stream to b is whole" stream_stop 5000
	check "the stream to c is whole" stream_stop 5001
}

case_pulled() {
	through_failure cable pull A:1
	meshctl doctor --json "$file" >/run/findings || true
	expect "and names that cable alone" no-cable@1 findings_in /run/findings
}

case_forwards_one_way() {
	on C nft "table ip lab { chain c { type filter hook forward priority 0; iifname $IB0 drop; }; }"
	meshctl doctor --json "$file" >/run/findings || true
	expect "only that host is blamed" transit-blocked@c findings_in /run/findings
	on C nft flush ruleset
}

case_silent() { through_failure cable loss A:1 100; }

case_silent_with_only_bfd_to_tell() {
	each "C D" on systemctl stop meshd
	cable loss C:1 100
	check "BFD reports it" wait_for 8 leaves_by B D "$IB1"
	each "C D" on systemctl start meshd
}

all_shortest() {
	local pair
	for pair in AC BD CE DA EB; do
		leaves_by "${pair:0:1}" "${pair:1}" "$IB0" && leaves_by "${pair:1}" "${pair:0:1}" "$IB1" || return
	done
}

# BIRD is frozen, so the hosts have only the routes that were worked out beforehand.
case_local_repair() {
	local before
	require "BIRD knows of no failure" wait_for 60 all_shortest
	each "$RIG_HOSTS" on systemctl kill --signal STOP ibmesh-bird
	cable loss B:1 100
	check "the neighbours of a dead cable mend it" wait_for 10 pings B -W1 c-ib
	check "for every pair" each "$RIG_HOSTS" pings_all
	cable loss B:2 100
	require "A finds B dead too" wait_for 10 link_is A 1 silent
	check "the others go round a dead host" pings A c-ib d-ib e-ib
	before=$(forwarded D)
	check "a packet for it is lost" not pings E -W1 b-ib
	check "and goes there and back but once" test $(($(forwarded D) - before)) -le 2
	each "$RIG_HOSTS" on systemctl kill --signal CONT ibmesh-bird
}

case_meshd_restarts() {
	require "BIRD knows of no failure" wait_for 60 all_shortest
	ping_start transit A c-ib
	on B systemctl restart meshd
	sleep 2
	ping_stop transit
	expect "traffic through that host loses nothing" 0 echo "$ping_lost"
	check "and stays where it was" all_shortest
}

case_host_crashes() {
	stream_start 5000 A C c-ib 200
	host_crash B
	check "traffic goes round it" wait_for 60 leaves_by A C "$IB1"
	check "the stream is whole" stream_stop 5000
	check "nothing answers for it" not on A ping -c 1 -W 0.5 b-ib
	expect "nothing has leaked to a default route" $'0\n0' each "A C" leaked
	host_boot B
}

case_neighbours_outlive_bird() {
	ping_start neighbour A b-ib -i 0.05
	on A systemctl stop ibmesh-bird
	check "far hosts are out of reach" not on A ip route get 10.77.0.3
	on A systemctl start ibmesh-bird
	check "until it is back" wait_for 60 pings A c-ib
	ping_stop neighbour
	expect "a neighbour loses nothing" 0 echo "$ping_lost"
}

case_host_without_bird() {
	local bird
	bird=$(host_root D)/usr/sbin/bird
	mv "$bird" "$bird.away"
	printf '%s\n' '#!/bin/sh' 'sleep 3' 'exec /usr/sbin/bird.away "$@"' >"$bird"
	chmod +x "$bird"
	check "one that is slow to answer is still there" meshctl apply --dry-run "$file"
	rm "$bird"
	sed '1i suffix: -other' "$file" >"$file.other"
	check "apply refuses" exits 1 meshctl apply --renumber "$file.other"
	mentions "it names the host and the fix" '\bd\b.*apt install bird2'
	mv "$bird.away" "$bird"
	check "nothing has changed" omits other on A cat /etc/hosts
}

case_routing_none() {
	ring "$file.none" 'routing: none'
	sed -i 's/\[c:1, d:2\]/{endpoints: &, mode: datagram, mtu: 2044}/' "$file.none"
	require "apply succeeds" meshctl apply "$file.none"
	check "neighbours answer on their cable" pings A b-ib1 e-rdma
	check "no route or rule is left" wait_for 20 omits 'proto 77|770[01]' \
		on A sh -c 'ip -4 route show table all; ip rule'
	expect "forwarding is off" 0 on A cat "/proc/sys/net/ipv4/conf/$IB0/forwarding"
}

run_cases "$@"
