# shellcheck shell=bash
# A ring of four with `routing: bird`, beside hosts' own BIRD and FRR.
# lab: --systemd --with bird2 --with frr --hosts 4 --timeout 600
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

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

set_up() {
	ring "$file" 'routing: bird'
	cable_as "$file"
	start_own_bird A
	require "apply succeeds" meshctl apply "$file"
	check "every host answers at once" each "$RIG_HOSTS" pings_all
}

direct() { leaves_by A B "$IB0" && leaves_by B A "$IB1"; }
settled() { await_calm && wait_for 60 direct; }

before_case() { calm_or_end settled; }
after_case() { mend_ring; }

case_beside_other_routers() {
	start_frr B
	check "BIRD's route stays" prints '^blackhole 203.0.113.0/24 proto bird' on A ip route
	check "ours stay out of its table" omits '10\.77\..* proto bird' on A ip route
	check "its BFD session with FRR is up" wait_for 30 prints '^192.0.2.12 .* Up ' on A birdc show bfd sessions
	check "so is ours with that host" wait_for 20 prints '^10.77.16.2 .* Up ' \
		on A birdc -s /run/ibmesh-bird/bird.ctl show bfd sessions
}

has_birds_route() { prints '^10.77.0.4 ' on B ip route show table 7700 >/dev/null; }
bird_has_restarted() { prints '^1$' on B systemctl show --property NRestarts --value ibmesh-bird >/dev/null; }

case_bird_is_killed() {
	require "b reaches d by BIRD's route" has_birds_route
	flows_start "BD AC"
	on B systemctl kill --signal KILL ibmesh-bird
	require "systemd restarts it" wait_for 20 bird_has_restarted
	sleep 2
	check "its route is back" wait_for 30 has_birds_route
	flows_paused_at_most $clean_failure_ms "BD AC"
}

case_silent_with_only_bfd_to_tell() {
	local near=C far=D
	leaves_by B D "$IB0" || near=D far=A
	each "$near $far" on systemctl stop meshd
	cable loss $near:1 100
	check "b loses d at first" not reaches B d-ib
	check "BFD reports it" wait_for 8 reaches B d-ib
	each "$near $far" on systemctl start meshd
}

# The only sound way from A to B crosses both the drained host and its drained cable.
case_sick_cable_under_two_drains_and_a_full_disk() {
	require "d is drained" meshctl drain --file "$file" d
	require "and so is its link 4" meshctl drain --file "$file" --link 4
	each "A B" fill_disk
	require "traffic is direct" settled
	drop_large B:2
	large_packets_return A B
	drop_nothing B
	each "A B" free_disk
	require "the mesh is calm" await_calm
	require "link 4 is undrained" meshctl undrain --file "$file" --link 4
	require "and so is d" meshctl undrain --file "$file" d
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
	require "apply succeeds" meshctl apply "$file.none"
	check "neighbours answer on their cable" pings A b-ib1 d-rdma
	check "no route or rule is left" wait_for 20 omits 'proto 77|770[01]' \
		on A sh -c 'ip -4 route show table all; ip rule'
	expect "forwarding is off" 0 on A cat "/proc/sys/net/ipv4/conf/$IB0/forwarding"
}

run_cases "$@"
