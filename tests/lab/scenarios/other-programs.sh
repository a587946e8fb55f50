# shellcheck shell=bash
# A ring of all hosts, with guests, beside VPNs, firewalls and NAT. C is on the detour from A to B.
# slow/other-programs-ring has four hosts, and slow/firewalls the real firewalld, ufw and Docker.
# lab: --systemd --with wireguard --with iptables-legacy --timeout 900
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"
# shellcheck source=tests/lab/guest/living.sh
. "$RIG/guest/living.sh"
# shellcheck source=tests/lab/guest/vpn.sh
. "$RIG/guest/vpn.sh"

legacy() { on "$1" xtables-legacy-multi "iptables${2-}" "${@:3}"; }

# The VPN runs before the first apply.
set_up() {
	ring "$triangle" "$(hosts_with_networks)"
	cable_as "$triangle"
	serve_vpn
	each "$RIG_HOSTS" add_guest
	each "$RIG_HOSTS" forward_for_guests
	each "$RIG_HOSTS" count_leaks
	require "the VPN starts" each "$RIG_HOSTS" start_wg_quick
	check "a dry run succeeds" meshctl apply --dry-run "$triangle"
	mentions "and shows the packet rules" '^a: would add to the nftables table ibmesh: .* drop$'
	require "apply succeeds" meshctl apply "$triangle"
}

before_case() { calm_or_end forget_flaps "A B"; }
after_case() { mend_ring; }

# With and without the cable from A to B.
coexists_with_vpn() {
	check "the tunnel works" each "$RIG_HOSTS" pings $internet
	check "hosts and guests reach each other" each "$RIG_HOSTS" guest_reaches_all
	cable pull A:1
	require "traffic takes the detour" wait_for 20 goes_round A B
	check "and carries theirs" each "A B" guest_reaches_all
	check "which is forwarded by the mesh's own table" prints ' table 7700000' \
		on C ip route get 10.77.0.1 from 10.77.0.2 iif "$IB1"
	check "nothing has entered the tunnel" each "$RIG_HOSTS" has_no_leak
	mend_ring
}

# vpn_starts_later VPN: under traffic that crosses C.
vpn_starts_later() {
	cable pull A:1
	require "traffic takes the detour" wait_for 20 goes_round A B
	stream_start 5000 A B b-ib 200
	watch_pairs AB BA
	require "the VPN starts" each "$RIG_HOSTS" "start_$1"
	check "the stream is whole" stream_stop 5000
	check "the pings go on" eval 'ping_stop AB && ping_stop BA'
	mend_ring
	require "the mesh is calm" await_calm
	coexists_with_vpn
	require "the VPN stops" each "$RIG_HOSTS" "stop_$1"
	check "and leaves no rule of the mesh's behind" wait_for 5 omits goto on A ip rule
}

case_wg_quick_first() {
	coexists_with_vpn
	require "it stops" each "$RIG_HOSTS" stop_wg_quick
}

case_wg_quick_later() { vpn_starts_later wg_quick; }

case_tailscale_later() { vpn_starts_later tailscale; }

case_tailscale_first() {
	on C systemctl stop meshd
	on C sh -ec 'ip rule flush; ip rule add priority 32766 lookup main; nft delete table ip ibmesh'
	require "the VPN starts" start_tailscale C
	on C systemctl start meshd
	require "the mesh is calm" await_calm
	on C nft delete table ip leaks
	count_leaks C
	check "the tunnel works" pings C $internet
	check "status finds the mesh healthy" meshctl status "$triangle"
	check "nothing has entered the tunnel" has_no_leak C
	stop_tailscale C
}

# As Proxmox's firewall has them, and two of the owner's.
case_invalid_packets_are_dropped() {
	legacy C -restore <<-'END'
		*filter
		:PVEFW-FORWARD -
		-A FORWARD -j PVEFW-FORWARD
		-A PVEFW-FORWARD -m conntrack --ctstate INVALID -j DROP
		-A PVEFW-FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
		-A PVEFW-FORWARD -p tcp --dport 5009 -m conntrack --ctstate NEW -j DROP
		-A PVEFW-FORWARD -p tcp --sport 5009 -m conntrack --ctstate NEW -j DROP
		COMMIT
	END
	require "meshd sees that C tracks connections" wait_for 5 prints notrack on C nft list table ip ibmesh
	expect "with the host's own checks as they were" 0 on C sysctl -n net.netfilter.nf_conntrack_tcp_be_liberal
	on C nft 'table ip lab { chain on { type filter hook forward priority 0; ct state untracked counter; }; }'
	detour_after_detour A B
	check "though C's tracking had lost its place" prints 'packets [1-9]' on C nft list table ip lab
	on C nft delete table ip lab
	on C nft delete table ip ibmesh
	check "meshd puts its table back" wait_for 5 prints notrack on C nft list table ip ibmesh

	require "the mesh is calm" fresh_meshd "A B"
	require "traffic is direct" wait_for 60 goes_direct A B
	require "a stream that C refuses opens on the cable" stream_start 5009 A B b-ib 200
	cable pull A:1
	sleep 0.5
	local before
	before=$(bytes_received B 5009)
	sleep 2
	expect "and nothing of it passes C" "$before" bytes_received B 5009
	mend_ring
	legacy C '' --flush
	check "until that ends" stream_stop 5009
}

# bytes_received HOST PORT
bytes_received() { on "$1" ss --tcp --info --no-header "sport = :$2" | grep -o 'bytes_received:[0-9]*'; }

case_masquerading() {
	on A sh -ec 'echo 1 >/proc/sys/net/ipv4/ip_forward; ip link add docker0 up type bridge
		ip address add 172.17.0.1/16 dev docker0
		nft "table ip nat { chain out { type nat hook postrouting priority 100;
			ip saddr 172.17.0.2 oifname != docker0 masquerade; }; }"'
	add_container A
	container_survives A B
	on A ip -netns box address add 172.17.0.3/16 dev eth0
	check "a sender that is not masqueraded gets no way in" \
		not on A ip netns exec box ping -c 2 -W 1 -I 172.17.0.3 10.77.0.2
	on A sh -ec 'ip netns delete box; nft delete table ip nat; echo 0 >/proc/sys/net/ipv4/ip_forward'
	forward_for_guests A
	check "the mesh forwards again once the host does not" \
		wait_for 20 prints '^1$' on A cat "/proc/sys/net/ipv4/conf/$IB1/forwarding"
}

case_guests_are_not_forwarded() {
	on C nft 'table ip lab { chain on { type filter hook forward priority 0; ip saddr 10.10.2.0/24 drop; }; }'
	meshctl status "$triangle" >/run/status || true
	check "status says so" prints 'c: it does not forward the packets of 10.10.2.0/24' cat /run/status
	on C nft delete table ip lab
}

case_wrong_name() {
	on A sed -i '1i 10.99.0.2 b-ib' /etc/hosts
	check "status is not healthy" exits 1 on A meshctl status --local
	mentions "and names it" 'the name b-ib leads to 10.99.0.2 there'
	on A sed -i 1d /etc/hosts
}

restarts() { on "$1" systemctl show --value --property NRestarts "$2"; }

case_stuck_daemons() {
	local sm unit start=$SECONDS
	sm=mesh-sm@$(guid A:1)
	on A systemctl kill --signal STOP meshd "$sm"
	sleep 1
	check "status is not healthy" exits 1 on A meshctl status --local
	mentions "and says why" 'meshd is stuck'
	for unit in meshd "$sm"; do
		check "systemd restarts $unit" wait_for 10 prints '^1$' restarts A "$unit"
	done
	echo "  both were restarted after $((SECONDS - start)) s"
}

# A write to a frozen filesystem waits as on a busy disk, here for twice the watchdog's time.
case_slow_daemon() {
	local before
	modprobe -a loop ext4
	truncate --size 8M /run/disk && /.rig/busybox mke2fs -F /run/disk >/dev/null && losetup /dev/loop0 /run/disk
	on B sh -ec "cp -a /var/lib/ibmesh /run/state; mknod /dev/loop0 b 7 0; mount -t ext4 /dev/loop0 /var/lib/ibmesh
		cp -a /run/state/. /var/lib/ibmesh; systemctl restart meshd; rm /var/lib/ibmesh/plan.spare.json
		fsfreeze --freeze /var/lib/ibmesh; systemctl reload meshd"
	before=$(restarts B meshd)
	sleep 10
	check "meshd is waiting" prints '^D' on B ps -o stat= -C meshd
	on B fsfreeze --unfreeze /var/lib/ibmesh
	sleep 2
	expect "and is not restarted" "$before" restarts B meshd
	on B sh -ec 'umount /var/lib/ibmesh; systemctl restart meshd'
}

case_destroy() {
	stream_start 5000 A B b-ib 200
	check "destroy is refused" exits 1 meshctl destroy "$triangle"
	mentions "for the stream" '^error: a: it has 1 TCP connection with b on port 5000 .*--force'
	sed '1i host_network: 10.78.0.0/24' "$triangle" >/run/moved.yaml
	check "and so is an apply that takes its address" exits 1 meshctl apply --renumber /run/moved.yaml
	mentions "for the same" '^error: b: it has 1 TCP connection with a .*--force'
	on A sh -ec 'cd /var/lib/ibmesh; cp plan.json /run; echo "{" | tee plan.json >plan.spare.json'
	check "and a destroy with no plan to read" exits 1 on A meshctl destroy --local
	mentions "for the same" 'TCP connection with 10.77.0.2 on port 5000 .*--force'
	on A cp /run/plan.json /var/lib/ibmesh
	check "which is whole" stream_stop 5000
	start_tailscale A
	require "then destroy succeeds" meshctl destroy "$triangle"
	check "and leaves no table" each "$RIG_HOSTS" on sh -c '! nft list tables | grep ibmesh'
	check "and no rule" omits 'goto|770' on A ip rule
}

run_cases "$@"
