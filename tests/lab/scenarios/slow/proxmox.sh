# shellcheck shell=bash
# The steps of docs/proxmox.md that need no Proxmox: its stanzas under ifupdown2, and Corosync's second link.
# lab: --systemd --with ifupdown2=A --with corosync --timeout 900
# shellcheck source=tests/lab/guest/guests.sh
. "$RIG/guest/guests.sh"

# block START: prints the page's block of code that begins so.
block() { sed -n "/^$1/,/^\`\`\`/p" docs/proxmox.md | sed '/^```/,$d'; }

set_up() {
	modprobe -a bridge veth
	ethernet plain {A,B,C}:{1,2}
	mend_ring
	block 'medium: ethernet' | sed 's/pve1/a/g; s/pve2/b/g; s/pve3/c/g; s/enp1s0f0/eth1/g; s/enp1s0f1/eth2/g' >"$triangle"
	require "apply succeeds" meshctl apply "$triangle"
}

case_stanzas() {
	{ block 'iface mesh0' && block 'auto vmbr1'; } >>"$(host_root A)/etc/network/interfaces"
	require "the network loads" on A ifreload --all
	add_bridge B && add_bridge C
	start_guest 1 A 8950 && start_guest 2 B 8950
	for guest in 1 2; do in_guest $guest ip address add "192.168.7.$guest/24" dev eth0; done
	guest_ping_start guests 1 192.168.7.2
	require "it loads again" on A ifreload --all
	check "the guests go on" ping_stop guests
	expect "and lose nothing" 0 echo "$ping_lost"
	expect "Proxmox's own query finds the one address" 10.77.0.1/32 \
		eval "on A ip -oneline address show to 10.77.0.0/24 up | awk '{ print \$4 }'"
	require "apply still has nothing against it" meshctl apply "$triangle"
	doctor_is_content
}

start_corosync() {
	local host id=0
	mkdir -p "$(host_root "$1")"/{etc,var/lib}/corosync
	{
		printf '%s\n' 'totem {' 'version: 2' 'cluster_name: lab' 'link_mode: passive' \
			'interface {' 'linknumber: 0' '}' 'interface {' 'linknumber: 1' '}' '}' \
			'quorum {' 'provider: corosync_votequorum' '}' 'logging {' 'to_stderr: yes' '}' 'nodelist {'
		for host in $RIG_HOSTS; do
			printf '%s\n' 'node {' "name: $host" "nodeid: $((++id))" "ring0_addr: $(host_address "$host")" \
				"ring1_addr: $(mesh_address "$host")" '}'
		done
		echo '}'
	} >"$(host_root "$1")/etc/corosync/corosync.conf"
	on "$1" systemctl start corosync
}

has_both_links() { (($(on "$1" corosync-cfgtool -n | grep -cw connected) == 4)); }
membership() { on A corosync-quorumtool | grep -E '^(Ring ID|Total votes)'; }

case_corosync() {
	local before
	require "Corosync starts" each "$RIG_HOSTS" start_corosync
	require "with both links" wait_for 60 each "$RIG_HOSTS" has_both_links
	require "and all three votes" wait_for 60 prints 'Total votes: +3' membership
	# Corosync may take as long to give that link up as its token lasts, and then renews the ring.
	management down A
	sleep 10
	check "the mesh keeps a in the cluster" omits 'Members left' on A journalctl --unit corosync
	before=$(membership)
	cable pull A:1
	sleep 6
	expect "a detour does not even renew the ring" "$before" membership
	cable pull A:2
	check "and without it, a is alone" wait_for 30 prints 'Total votes: +1' membership
}

run_cases "$@"
