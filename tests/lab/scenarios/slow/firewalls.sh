# shellcheck shell=bash
# A ring of all hosts, with guests. A has ufw and B firewalld, each as it comes but for ssh, and C has
# Docker. Only what doctor prints is done to them. The cases build on one another.
# lab: --guest debian13 --systemd --with ufw=A --with firewalld=B --with docker=C --timeout 1500
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"
# shellcheck source=tests/lab/guest/living.sh
. "$RIG/guest/living.sh"

reload_firewalls() { on A ufw reload && on B firewall-cmd --reload; }
refuses_tcp() { prints 'refused' eval "on $1 timeout 3 bash -c ': </dev/tcp/$2/9' 2>&1"; }

set_up() {
	ring "$triangle" "$(hosts_with_networks)"
	cable_as "$triangle"
	require "ufw is on" on A sh -ec 'ufw allow ssh; ufw --force enable'
	require "firewalld is on" on B firewall-cmd --state
	each "$RIG_HOSTS" note_state
	require "apply succeeds" meshctl apply "$triangle"
}

case_doctors_fix() {
	local host fix
	examine 1
	for host in A B; do
		check "no TCP reaches $host at first" not refuses_tcp C "$(mesh_address $host)"
		fix=$(fix_for $host firewall-blocks)
		echo "  $host: $fix"
		require "that very text runs on $host" on $host sh -ec "$fix"
		check "then TCP reaches it" refuses_tcp C "$(mesh_address $host)"
		check "and its other networks stay closed" not refuses_tcp C "$(host_address $host)"
	done
	detours_carry_tcp
}

guest_is_refused() { prints refused eval "on $1 ip netns exec guest timeout 3 bash -c ': </dev/tcp/$2/9' 2>&1"; }

case_guests() {
	each "A B" add_guest
	each "A B" forward_for_guests
	check "A's guest reaches B's by TCP" guest_is_refused A "$(network_of B).2"
	check "and B's reaches A's" guest_is_refused B "$(network_of A).2"
	check "but not the rest of its own host" not guest_is_refused B "$(network_of B).1"
	check "status finds the mesh healthy" meshctl status "$triangle"
	each "A B" on sh -c 'ip link delete br0; ip netns delete guest'
}

# The first passes ufw, and the second firewalld.
case_many_detours() {
	detour_after_detour B C reload_firewalls
	detour_after_detour "${RIG_HOSTS: -1}" A reload_firewalls
}

# While ufw reloads it drops every packet, on every network, so pings would be lost with no mesh too.
case_reload() {
	await_calm
	stream_start 5000 A B b-ib 200
	stream_start 5001 C A a-ib 200
	require "both reload" reload_firewalls
	check "the stream from A is whole" stream_stop 5000
	check "and the one to it" stream_stop 5001
	detours_carry_tcp
}

case_reboot() {
	reboot_all
	check "ufw is on again" prints '^Status: active' on A ufw status
	check "and firewalld" on B firewall-cmd --state
	detours_carry_tcp
	await_calm
	doctor_is_content
}

case_docker() {
	local after_c=${RIG_HOSTS:6:1}
	modprobe -a bridge br_netfilter nft_compat nft_chain_nat xt_addrtype xt_conntrack xt_MASQUERADE
	require "Docker starts" on C systemctl start docker
	add_container C
	container_survives C "${after_c:-A}"
}

case_destroy() {
	require "destroy succeeds" meshctl destroy "$triangle"
	check "the hosts with a firewall are as they were" each "A B" state_is_as_noted
}

run_cases "$@"
