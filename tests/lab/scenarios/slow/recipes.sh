# shellcheck shell=bash
# The steps of docs/moving.md, from each mesh that Proxmox's users make by hand. Each keeps its
# addresses through apply, a reload and a reboot, and destroy gives back what was taken.
# lab: --systemd --with ifupdown2 --with frr --with openvswitch --timeout 3000
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

declare -A address=([A]=10.15.15.50 [B]=10.15.15.51 [C]=10.15.15.52) next=([A]=B [B]=C [C]=A)

network() { echo "$(host_root "$1")/etc/network"; }
reload() { on "$1" ifreload --all; }
mesh_answers() { on "$1" sh -ec "for to in ${address[*]}; do ping -qc 1 -W 1 \$to; done" &>/dev/null; }
all_answer() { require "$1" wait_for 90 each "$RIG_HOSTS" mesh_answers; }
holders() { on A ip -4 -oneline address show to "${address[A]}" | awk '{ print $2 }' | xargs; }

# write_interfaces HOST: the stanzas on standard input, with the lines that Proxmox always has.
write_interfaces() {
	{ printf '%s\n' 'auto lo' 'iface lo inet loopback' && cat && echo 'source /etc/network/interfaces.d/*'; } \
		>"$(network "$1")/interfaces"
}

# start_from RECIPE [KIND]
start_from() {
	ethernet "${2-plain}" {A,B,C}:{1,2}
	mend_ring
	each "$RIG_HOSTS" "$1"
	require "the network loads" each "$RIG_HOSTS" reload
	each "$RIG_HOSTS" on sh -c '! systemctl --quiet is-enabled frr || systemctl start frr'
	all_answer "the hand-made mesh works"
	cat >"$found" <<-END
		medium: ethernet
		hosts: {a: {address: ${address[A]}}, b: {address: ${address[B]}}, c: {address: ${address[C]}}}
		links:
		  - [a:$(netdev A:1), b:$(netdev B:2)]
		  - [b:$(netdev B:1), c:$(netdev C:2)]
		  - [c:$(netdev C:1), a:$(netdev A:2)]
	END
}

# refused REGEX: a take-over says so, and changes nothing.
refused() {
	note_state A
	check "a take-over is refused" exits 1 meshctl apply --take-over "$found"
	mentions "and says why" "$1"
	check "nothing has changed" state_is_as_noted A
}

# moves_for_good [COMMAND]: that runs before destroy.
moves_for_good() {
	cp "$(network A)/interfaces" /run/interfaces
	apply_found --take-over
	all_answer "the addresses answer"
	require "the network reloads" reload A
	host_reboot A
	all_answer "and after a reload and a reboot"
	expect "the address is ibmesh's alone" mesh0 holders
	check "the mesh is healthy" is_healthy
	"$@"
	require "destroy succeeds" meshctl destroy "$found"
	check "the file is as it was" cmp /run/interfaces "$(network A)/interfaces"
}

forget_recipe() {
	on "$1" sh -c 'meshctl destroy --local --force; systemctl disable --now frr; ip address flush to 10.15.15.0/24' &>/dev/null
	rm -f "$(network "$1")"/interfaces{.new,.d/sdn}
	: >"$(host_root "$1")/etc/frr/frr.conf"
	write_interfaces "$1" </dev/null
}

after_case() {
	each "$RIG_HOSTS" forget_recipe
	ethernet none {A,B,C}:{1,2}
}

# routed HOST [NAME OF ITS FIRST PORT]
routed() {
	local first=${2-$(netdev "$1:1")} second
	second=$(netdev "$1:2")
	write_interfaces "$1" <<-END
		auto $first
		iface $first inet static
		  address ${address[$1]}/24
		  up ip route add ${address[${next[$1]}]}/32 dev $first
		auto $second
		iface $second inet static
		  address ${address[$1]}/24
		  up ip route add ${address[${next[${next[$1]}]}]}/32 dev $second
	END
}

case_routed() {
	start_from routed
	cp "$(network A)"/interfaces{,.new}
	refused 'interfaces.new.*pending'
	rm "$(network A)/interfaces.new"
	moves_for_good
	all_answer "the hand-made mesh works again"
}

# broadcast HOST
broadcast() {
	write_interfaces "$1" <<-END
		$(bare_ports "$1" 1500)
		auto bond0
		iface bond0 inet static
		  address ${address[$1]}/24
		  bond-slaves $(netdev "$1:1") $(netdev "$1:2")
		  bond-miimon 100
		  bond-mode broadcast
	END
}

delete_bond() { bare_ports "$1" 1500 | write_interfaces "$1" && reload "$1"; }
delete_bridge() { write_interfaces "$1" </dev/null && reload "$1"; }

case_broadcast_bond() {
	modprobe bonding max_bonds=0
	start_from broadcast
	refused 'is part of bond0'
	each "$RIG_HOSTS" on ip link delete bond0
	refused 'ifupdown builds bond0 on eth1, in /etc/network/interfaces'
	sed -i 's/bond-slaves .*/bond-slaves glob eth1-2/' "$(network A)/interfaces"
	refused '^error: a: ifupdown builds bond0 on eth1, in /etc/network/interfaces;'
	require "the bonds are deleted" each "$RIG_HOSTS" delete_bond
	moves_for_good
}

rstp() {
	on "$1" systemctl start openvswitch-switch
	write_interfaces "$1" <<-END
		auto eth1
		iface eth1 inet manual
		  ovs_type OVSPort
		  ovs_bridge vmbr1
		auto eth2
		iface eth2 inet manual
		  ovs_type OVSPort
		  ovs_bridge vmbr1
		auto vmbr1
		iface vmbr1 inet static
		  address ${address[$1]}/24
		  ovs_type OVSBridge
		  ovs_ports eth1 eth2
		  ovs_options rstp_enable=true
	END
}

case_rstp_bridge() {
	modprobe openvswitch
	start_from rstp
	refused 'is part of ovs-system'
	require "the bridges are deleted" each "$RIG_HOSTS" delete_bridge
	moves_for_good
	each "$RIG_HOSTS" on systemctl stop openvswitch-switch
}

# set_up_openfabric HOST INTERFACE [ITS ADDRESS LINE]: that interface holds the host's address.
set_up_openfabric() {
	local folder
	folder=$(host_root "$1")/etc/frr
	sed -i 's/^fabricd=no/fabricd=yes/' "$folder/daemons"
	printf '%s\n' "interface $2" "${3-}" ' ip router openfabric 1' ' openfabric passive' >"$folder/frr.conf"
	printf 'interface %s\n ip router openfabric 1\n openfabric csnp-interval 2\n openfabric hello-interval 1\n' \
		"$(netdev "$1:1")" "$(netdev "$1:2")" >>"$folder/frr.conf"
	printf '%s\n' 'router openfabric 1' " net 49.0001.0000.0000.00${address[$1]##*.}.00" \
		' lsp-gen-interval 1' >>"$folder/frr.conf"
	on "$1" sh -c 'chown -R frr:frr /etc/frr; systemctl --quiet enable frr'
}

bare_ports() { printf 'auto %s\niface %s inet manual\n  mtu %s\n' "$(netdev "$1:1")"{,} "$2" "$(netdev "$1:2")"{,} "$2"; }

# A reload clears the address that FRR puts on lo.
openfabric() {
	{ bare_ports "$1" 9000 && echo '  post-up systemctl restart frr'; } | write_interfaces "$1"
	set_up_openfabric "$1" lo " ip address ${address[$1]}/32"
}

frr_gets_other_work() {
	local file
	file=$(host_root A)/etc/frr/frr.conf
	check "doctor says nothing of FRR" omits FRR on A meshctl doctor
	cp "$file" /run/frr.conf
	echo 'ip route 198.51.100.0/24 blackhole' >"$file"
	cure A 'FRR has been kept from starting'
	check "it does that work" wait_for 30 prints blackhole on A ip route show 198.51.100.0/24
	on A systemctl stop frr
	cp /run/frr.conf "$file"
}

case_openfabric() {
	start_from openfabric
	on A vtysh -c configure -c 'ip route 198.51.100.0/24 blackhole'
	refused 'would also end its .ip route'
	on A vtysh -c configure -c 'no ip route 198.51.100.0/24 blackhole'
	moves_for_good frr_gets_other_work
	all_answer "FRR routes again"
}

ipv6_address() { echo "fc00::${address[$1]##*.}"; }
ipv6_answers() { pings "$1" -W1 "$(ipv6_address A)" "$(ipv6_address B)" "$(ipv6_address C)"; }

openfabric_with_ipv6() {
	openfabric "$1"
	sed -i -e '1i ipv6 forwarding' -e "/ ip address/a\\ ipv6 address $(ipv6_address "$1")/128" \
		-e '/ ip router openfabric/a\ ipv6 router openfabric 1' "$(host_root "$1")/etc/frr/frr.conf"
}

ipv6_takes_a_detour() {
	check "the IPv6 addresses answer" wait_for 20 each "$RIG_HOSTS" ipv6_answers
	cable pull A:1
	check "also by a detour" wait_for 3 ipv6_answers A
	mend_ring
}

case_ipv6_loopbacks() {
	start_from openfabric_with_ipv6
	require "the hand-made mesh carries IPv6" wait_for 60 each "$RIG_HOSTS" ipv6_answers
	refused 'its address fc00::50/128, which no segment has'
	echo 'segments: {ceph: {addresses: {a: fc00::50/128, b: fc00::51/128, c: fc00::52/128}}}' >>"$found"
	moves_for_good ipv6_takes_a_detour
	check "FRR routes them again" wait_for 90 each "$RIG_HOSTS" ipv6_answers
}

# As Proxmox's SDN writes a fabric.
sdn_fabric() {
	mkdir -p "$(network "$1")/interfaces.d"
	write_interfaces "$1" </dev/null
	printf 'auto %s\niface %s inet static\n'"  address ${address[$1]}/32"'\n  ip-forward 1\n%s\n' \
		dummy_mesh{,} '  link-type dummy' eth1{,} '' eth2{,} '' >"$(network "$1")/interfaces.d/sdn"
	set_up_openfabric "$1" dummy_mesh
}

delete_fabric() {
	: >"$(network "$1")/interfaces.d/sdn"
	: >"$(host_root "$1")/etc/frr/frr.conf"
	reload "$1" && on "$1" systemctl restart frr
}

case_sdn_fabric() {
	start_from sdn_fabric
	refused 'interfaces.d/sdn; Proxmox generates that file'
	require "the fabric is deleted" each "$RIG_HOSTS" delete_fabric
	moves_for_good
}

thunderbolt_ring() {
	{ bare_ports "$1" 65520 && printf '%s\n' 'auto lo:0' 'iface lo:0 inet static' "  address ${address[$1]}/32"; } |
		write_interfaces "$1"
	set_up_openfabric "$1" lo
}

case_thunderbolt_ring() {
	start_from thunderbolt_ring thunderbolt
	moves_for_good
}

details() { on A ip -4 -oneline address show dev "$1" | sed -E 's/^[0-9]+: [^ ]+ +//; s/'"$1"'/IF/; s/[0-9]+sec/LEASE/g'; }

case_renamed_and_given_back() {
	local before
	start_from routed
	on A ip link property add dev eth1 altname nic0
	routed A nic0
	on A ip -batch - <<-END
		address add 169.254.3.4/16 broadcast + dev eth1 scope link metric 2048
		address add 192.168.7.1/24 dev eth1 label eth1:old noprefixroute valid_lft 9000 preferred_lft 9000
	END
	before=$(details eth1 | sort)
	apply_found --take-over
	check "the stanza of the other name is disarmed" grep '^#ibmesh# iface nic0' "$(network A)/interfaces"
	on A systemctl stop meshd
	printf 'link set %s\n' eth{1,2}' down' 'eth1 name eth7' 'eth2 name eth1' eth{1,7}' up' | on A ip -batch -
	require "destroy succeeds" meshctl destroy "$found"
	expect "the same port has the same addresses" "$before" eval 'details eth7 | sort'
	check "and its route" prints 'dev eth7' on A ip route show "${address[B]}"
}

run_cases "$@"
