# shellcheck shell=bash
# A triangle whose hosts run netplan (A), ifupdown2 as on Proxmox (B) and NetworkManager (C). First
# they manage only the other networks, and then the cables too. The cases build on one another.
# lab: --guest debian13 --systemd --with netplan=A --with ifupdown2=B --with network-manager=C --timeout 900
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

netplan_folder=$(host_root A)/etc/netplan
interfaces=$(host_root B)/etc/network/interfaces

reload_managers() {
	on A netplan apply && on A systemctl restart systemd-networkd &&
		on B ifreload --all &&
		on C nmcli connection reload && on C systemctl restart NetworkManager
}

set_up() {
	ring "$triangle"
	cable_as "$triangle"
	install -m 600 /dev/stdin "$netplan_folder/10-management.yaml" <<-END
		network: {version: 2, ethernets: {mgmt0: {addresses: [$(host_address A)/24]}}}
	END
	cat >>"$interfaces" <<-END

		iface mgmt0 inet manual

		iface $IB0 inet manual

		iface $IB1 inet manual

		auto vmbr0
		iface vmbr0 inet static
		  address 198.51.100.2/24
		  bridge-ports none
		  bridge-stp off
		  bridge-fd 0

		source /etc/network/interfaces.d/*
	END
	on C systemctl --quiet enable --now NetworkManager
	require "the managers start" reload_managers
}

case_beside_them() {
	each "$RIG_HOSTS" note_state
	require "apply needs no flag" meshctl apply "$triangle"
	loses_nothing reload_managers
	detours_carry_tcp
	check "the mesh is healthy" wait_for 60 meshctl status "$triangle"
	require "destroy succeeds" meshctl destroy "$triangle"
	check "each host is as it was" wait_for 30 each "$RIG_HOSTS" state_is_as_noted
}

has_own_addresses() {
	prints 192.168.1.1/30 on A ip address show "$IB0" &&
		prints 192.168.2.1/30 on B ip address show "$IB0" &&
		prints 192.168.3.1/30 on C ip address show "$IB0"
}

case_in_their_place() {
	local fix host
	install -m 600 /dev/stdin "$netplan_folder/20-mesh.yaml" <<-END
		network: {version: 2, ethernets: {$IB0: {addresses: [192.168.1.1/30], ignore-carrier: true}}}
	END
	sed -i "s|^iface $IB0 inet manual|auto $IB0\niface $IB0 inet static\n  address 192.168.2.1/30\n  mtu 2044|" \
		"$interfaces"
	cp "$interfaces" /run/interfaces
	each "$RIG_HOSTS" on systemctl start opensm
	on C nmcli connection add type infiniband ifname "$IB0" ip4 192.168.3.1/30 >/dev/null
	require "the managers reload" reload_managers
	require "and set their addresses" wait_for 60 has_own_addresses

	printf '%s\n' '[keyfile]' 'unmanaged-devices=interface-name:veth*' >"$(host_root C)/etc/NetworkManager/conf.d/99-own.conf"
	check "a file that would undo a take-over stops it" exits 1 meshctl apply --take-over "$triangle"
	mentions "and is named" '^error: c: /etc/NetworkManager/conf.d/99-own.conf replaces'
	on C sed -i 's/devices=/devices+=/' /etc/NetworkManager/conf.d/99-own.conf

	examine 1
	fix=$(fix_for A foreign-manager)
	for host in B C; do
		expect "doctor has the same command for $host" "$fix" fix_for $host foreign-manager
	done
	require "that very command succeeds" env --chdir "$RIG_OUT" sh -c "$fix"
	each "$RIG_HOSTS" note_state
	loses_nothing reload_managers
	check "no reload changes the mesh" wait_for 30 each "$RIG_HOSTS" state_is_as_noted
}

case_reboot() {
	reboot_all
	check "no manager has set an address" omits 192.168 each "$RIG_HOSTS" on ip address
	check "nothing holds up network-online" each "$RIG_HOSTS" on timeout 60 systemctl start network-online.target
	detours_carry_tcp
	await_calm
	doctor_is_content
}

case_destroy() {
	require "destroy succeeds" meshctl destroy "$triangle"
	check "ifupdown2 has its file back" cmp /run/interfaces "$interfaces"
	check "the mesh's addresses are gone" omits '10\.77\.' each "$RIG_HOSTS" on ip address
	check "each manager's are back" wait_for 60 has_own_addresses
	require "the managers reload" reload_managers
	check "and keep them" wait_for 60 has_own_addresses
}

run_cases "$@"
