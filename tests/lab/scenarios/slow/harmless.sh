# shellcheck shell=bash
# A triangle that must come to no harm: by destroy, by damaged files, by awkward disks, or by advice.
# lab: --systemd --with nfs --with acl --timeout 1500
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

pair=$RIG_OUT/pair.yaml renamed=$RIG_OUT/renamed.yaml

state_of() { echo "$(host_root "$1")/var/lib/ibmesh"; }
is_set_up() { test -e "$(state_of "$1")/plan.json"; }
all_answer() { check "all hosts answer" wait_for 60 each "$RIG_HOSTS" pings_all; }

set_up() {
	ring "$triangle"
	ring "$renamed" 'suffix: -other'
	topology "$pair" 'a:1 b:2'
	cable_as "$triangle"
	each "$RIG_HOSTS" note_state
}

before_case() { each "$RIG_HOSTS" is_set_up || require "apply succeeds" meshctl apply "$triangle"; }

case_old_files() {
	check "destroy is refused" exits 1 meshctl destroy "$pair"
	mentions "it names the host that would be cut off" '^error: c is part of the running mesh.*--force'
	topology "$RIG_OUT/line.yaml" 'a:1 b:2' 'b:1 c:2'
	check "a dry run of a file that lacks a cable" meshctl apply --dry-run "$RIG_OUT/line.yaml"
	mentions "says what that costs" '^warning: link 3 .* drops it.*host b, link 1, link 2'
	all_answer
}

case_mount() {
	serve_nfs B
	require "A mounts from B" on A mount -t nfs4 b-ib:/ /mnt
	check "a dry run succeeds" on C meshctl destroy --dry-run
	mentions "and names all" '^warning: a: /mnt is mounted' '^warning: b: .* with a on port 2049' '^c: would stop'
	check "a real one is refused" exits 1 on C meshctl destroy
	mentions "for the mount" 'error: a: .*--force'
	check "which still works" on A test -d /mnt/from-b
	on A umount /mnt
	on B rpc.nfsd 0
}

hold_hosts_file() { on "$1" mount --bind -o ro /etc/hosts /etc/hosts; }

case_destroy_fails_on_one_host() {
	hold_hosts_file C
	check "destroy fails" exits 1 on A meshctl destroy
	mentions "and says where" '^error: c: .*/etc/hosts' 'same command again'
	on C umount /etc/hosts
	check "the same command finishes" on A meshctl destroy
	check "each host is as it was" each "$RIG_HOSTS" state_is_as_noted
}

case_remove_fails() {
	hold_hosts_file C
	check "apply fails" exits 1 meshctl apply "$pair" --remove c
	on C umount /etc/hosts
	follow C '^error: c: its set-up is not all gone'
	check "the host is as it was" state_is_as_noted C
	check "the others have changed" meshctl status "$pair"
}

case_awkward_disks() {
	on B sh -ec 'mount -o remount,size=32m /run; ! cat /dev/zero >/run/filler' 2>/dev/null
	check "a full /run is refused" exits 1 meshctl apply "$renamed"
	on B rm /run/filler
	mentions "by name" '^error: b: /run has less' 'Nothing was changed'

	on A sh -ec 'chown root:adm /etc/hosts; chmod 664 /etc/hosts
		setfacl --modify user:admin:rw /etc/hosts
		setfattr --name security.selinux --value system_u:object_r:net_conf_t:s0 /etc/hosts'
	on B sh -ec 'grep -v 10.77 /etc/hosts >/var/hosts; ln -sf /var/hosts /etc/hosts'
	check "the names come through a link into /var" wait_for 10 pings B a-ib
	on B sh -ec 'cp /etc/hosts /usr/local/hosts; ln -sf /usr/local/hosts /etc/hosts'
	on C mount --bind /etc/hosts /etc/hosts
	check "a link into /usr is refused" exits 1 meshctl apply "$renamed"
	mentions "before any change" 'Nothing was changed'
	follow B '^error: b: /etc/hosts is a link'
	require "then apply succeeds" meshctl apply "$renamed"
	check "the new names work" each "$RIG_HOSTS" pings {a,b,c}-other
	require "and the old again" meshctl apply "$triangle"
	check "with no trace of the longer ones" omits other on C cat /etc/hosts
	expect "the owner and mode are kept" 'root:adm 664' on A stat --format '%U:%G %a' /etc/hosts
	check "and the ACL" prints '^user:admin:rw' on A getfacl /etc/hosts
	check "and the label" prints net_conf_t on A getfattr --name security.selinux /etc/hosts
	on C umount /etc/hosts
}

# damage HOST HOW: every stored file but the spare plan.
damage() { spoil "$2" "$(state_of "$1")"/{plan.json,ledger.json,sm/*} "$(host_root "$1")/etc/ibmesh/topology.yaml"; }

case_damaged_at_boot() {
	damage A empty && damage B cut && damage C garbled
	reboot_all
	check "status works with no file" on A meshctl status
	mentions "and says what was lost" '^a: its ledger was lost' '^b: its ledger' '^c: .*topology.yaml is damaged'
	follow A '^a: its ledger'
	check "that mends all" omits 'lost|damaged' meshctl status "$triangle"
}

case_damaged_while_running() {
	damage A missing
	truncate --size 40 "$(state_of B)"/plan{,.spare}.json
	check "status fails" exits 1 on A meshctl status
	mentions "and names both" '^a: .*plan.json is damaged or missing' '^b: the plan is damaged'
	follow A '^b: the plan is damaged'
	check "that mends all" omits 'lost|damaged' meshctl status "$triangle"
	all_answer
}

case_advice_on_cables() {
	cable pull A:1
	check "apply is refused" exits 1 on A meshctl apply
	mentions "with the way past it" 'no link.*--force'
	check "which works" on A meshctl apply --force
	cable pull A:2
	cable plug A:2 B:2 && cable plug A:1 C:1
	wait_for 30 omits Down ports >/dev/null
	check "swapped plugs are found" exits 1 on A meshctl status
	follow A 'have changed places'
	check "and kept as they are" on A meshctl status
	all_answer
	cable pull A:1 && cable pull A:2 && mend_ring
	wait_for 30 omits Down ports >/dev/null
	require "apply succeeds" meshctl apply "$triangle"
}

case_advice_on_units() {
	on B systemctl disable --quiet meshd
	on C systemctl stop "mesh-sm@$(guid C:1)"
	check "doctor finds both" prints 'meshd.service is not enabled' on A meshctl doctor
	check "status names one" exits 1 on A meshctl status
	follow A 'no mesh-sm runs'
	check "both are gone" omits 'not enabled|no mesh-sm' on A meshctl doctor
}

case_advice_on_connection_tracking() {
	on C nft 'table ip lab { chain c { type filter hook forward priority 0; ct state invalid drop; }; }'
	on C sysctl -q net.netfilter.nf_conntrack_tcp_loose=0
	check "doctor names the setting" prints 'nf_conntrack_tcp_loose back to 1' eval "meshctl doctor $triangle || true"
	on C sysctl -q net.netfilter.nf_conntrack_tcp_loose=1
	detour_after_detour A B
	await_calm
	check "the warning is gone" omits detour-stalls meshctl doctor --json "$triangle"
	on C nft flush ruleset
}

signal_sms() { each 'A B' on systemctl kill --signal "$1" 'mesh-sm@*'; }

# Joining anew leaves IPoIB's paths stale, and an answer to ARP is the first thing that needs one.
case_arp_with_no_sa() {
	local _
	for _ in 1 2 3; do
		signal_sms USR2
		sleep 3
		await_calm
		ping_start steady A 10.77.0.2 -i 0.02
		signal_sms STOP
		on A ip neighbour change 10.77.16.2 dev "$(netdev A:1)" nud probe
		sleep 2
		signal_sms CONT
		ping_stop steady
		check "a's ping to b loses none of $ping_sent" test "$ping_lost" = 0
	done
}

case_destroy_with_damaged_files() {
	damage A missing && damage B garbled && damage C cut
	require "destroy succeeds" on A meshctl destroy
	mentions "and says what it could not know" '^warning: b: its ledger was lost'
	check "nothing of the mesh is left" omits '10\.77\.|mesh|forwarding:1' each "$RIG_HOSTS" snapshot
}

run_cases "$@"
