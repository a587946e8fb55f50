# shellcheck shell=bash disable=SC2034 # the scenario reads what each fault sets
# The faults that can be struck on a running triangle, and how all are undone. Includes traffic.sh.
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

# aim HOST PORT: sets what the faults below work on.
aim() {
	local ring=ABCABC at
	at=$(($(printf %d "'$1") - 65))
	host=$1 port=$2 interface=$(netdev "$1:$2") other_interface=$(netdev "$1:$((3 - $2))")
	far=${ring:at+port:1} link=$((port == 1 ? at + 1 : (at + 2) % 3 + 1))
	both_links="$((at + 1)) $(((at + 2) % 3 + 1))"
	far_port=$far:$((3 - port)) third=${ring:at+3-port:1}
}

# Each kind: the codes that doctor may give for it, who is guilty, and what else must be known of it.
#   link, links, host   the cable aimed at, both of that host's, or the host
#   harmless            the mesh stays healthy
#   plugs               it handles cables, and so would undo another such fault there
#   ib, eth, alike      it needs InfiniBand, or Ethernet, or one medium on both of the host's ports
declare -A fault_kinds=(
	[pulled]='no-cable link plugs'
	[silent]='no-cable link plugs'
	[deaf]='not-as-planned link'
	[loses_2]='lossy-link link plugs'
	[loses_5]='lossy-link link plugs'
	[loses_12]='lossy-link link plugs'
	[loses_30]='lossy-link link plugs'
	[drops_large_in]='mtu-mismatch link'
	[drops_large_out]='mtu-mismatch link'
	[swapped]='miswired links plugs alike'
	[dead]='host-unreachable links host plugs'
	[one_sm_stopped]='not-as-planned link ib'
	[both_sms_stopped]='no-sm link ib'
	[stuck_in_init]='no-sm link plugs ib'
	[meshd_stopped]='not-as-planned host'
	[plan_cut_short]='not-as-planned host'
	[mtu_drifted]='not-as-planned host link'
	[mode_drifted]='not-as-planned host link ib'
	[set_down]='not-as-planned host link eth'
	[forwarding_drifted]='not-as-planned host'
	[admits_only_ping]='firewall-blocks host'
	[drops_tcp_in]='firewall-blocks host'
	[drops_all_in]='firewall-blocks host'
	[drops_one_cable]='firewall-blocks host'
	[drops_host_address]='firewall-blocks host'
	[rejects_tcp]='firewall-blocks host'
	[drops_tcp_out]='firewall-blocks host'
	[drops_all_out]='firewall-blocks host'
	[forwards_nothing]='transit-blocked host'
	[forwards_only_ping]='transit-blocked host'
	[forwards_one_way]='transit-blocked host'
	[forwards_only_small]='transit-blocked host'
	[tunnel_rule]='route-diverted host'
	[foreign_route]='route-diverted host'
	[black_hole]='no-route host'
	[prohibiting_rule]='no-route host'
	[narrow]='slow-link link plugs harmless ib'
	[slow]='slow-link link plugs harmless ib'
	[ten_gigabits]='slow-link link plugs harmless eth'
	[counts_errors]='link-errors link harmless ib'
	[noisy]='link-errors link harmless eth'
	[unit_disabled]='lost-at-reboot host harmless'
	[management_down]='host-unreachable host harmless'
	[drops_ping]='none harmless'
	[stateful_firewall]='none harmless'
	[strict_host]='none harmless'
)

medium_of() { if is_ethernet "$1"; then echo eth; else echo ib; fi; }

# fits KIND: whether it can be struck where the aim is.
fits() {
	case " ${fault_kinds[$1]} " in
	*' ib '*) ! is_ethernet "$host:$port" ;;
	*' eth '*) is_ethernet "$host:$port" ;;
	*' alike '*) [[ $(medium_of "$host:1") == "$(medium_of "$host:2")" ]] ;;
	esac
}

chains=0 stopped_sms=()

# filter HOOK RULES: adds a chain for the mesh's packets. The management network is spared.
filter() {
	on "$host" nft "table ip lab { chain c$((++chains)) { type filter hook $1 priority 0;
		ip daddr != 10.77.0.0/16 accept; $2; }; }"
}

# at_ingress RULE: below IP, and so ARP too.
at_ingress() {
	on "$host" nft "table netdev lab { chain c$((++chains)) {
		type filter hook ingress device $interface priority 0; $1; }; }"
}

replug() { cable pull "$host:$port" && cable plug "$host:$port" "$far_port" "$@"; }
stop_sm() { stopped_sms+=("$1") && on "${1%:*}" systemctl stop "mesh-sm@$(guid "$1")"; }
drift() { on "$host" sh -ec "systemctl stop meshd; $1"; }

# lose PERCENT: the manual gives meshd so many seconds to notice.
lose() { cable loss "$host:$port" "$1" && notice_within=$(($1 > 2 ? 10 : 30)); }

strike_pulled() { cable pull "$host:$port"; }
strike_silent() { cable loss "$host:$port" 100; }
strike_deaf() { swallow "$far_port" && struck+=$far; }
strike_loses_2() { lose 2; }
strike_loses_5() { lose 5; }
strike_loses_12() { lose 12; }
strike_loses_30() { lose 30; }
strike_drops_large_in() { at_ingress 'meta length > 1500 drop'; }
strike_drops_large_out() { filter output "oifname $interface meta length > 1500 drop"; }
strike_swapped() {
	cable pull "$host:1" && cable pull "$host:2" &&
		cable plug "$host:$((3 - port))" "$far_port" && cable plug "$host:$port" "$third:$port"
}
strike_dead() { management down "$host" && cable pull "$host:1" && cable pull "$host:2"; }
strike_one_sm_stopped() { stop_sm "$host:$port"; }
strike_both_sms_stopped() { stop_sm "$host:$port" && stop_sm "$far_port"; }
strike_stuck_in_init() { strike_both_sms_stopped && replug; }
strike_meshd_stopped() { drift :; }
strike_plan_cut_short() { truncate --size 40 "$(host_root "$host")"/var/lib/ibmesh/plan*.json; }
strike_mtu_drifted() { drift "ip link set $interface mtu 1500"; }
strike_mode_drifted() {
	local file=/sys/class/net/$interface/mode other=datagram
	[[ $(on "$host" cat "$file") == connected ]] || other=connected
	drift "echo $other >$file"
}
strike_set_down() { drift "ip link set $interface down"; }
strike_forwarding_drifted() { drift "echo 0 >/proc/sys/net/ipv4/conf/$interface/forwarding"; }
strike_admits_only_ping() { filter input 'ct state established accept; ip protocol != icmp drop'; }
strike_drops_tcp_in() { filter input 'ip protocol tcp drop'; }
strike_drops_all_in() { filter input drop; }
strike_drops_one_cable() { filter input "iifname $interface drop"; }
strike_drops_host_address() { filter input 'ip daddr 10.77.0.0/24 drop'; }
strike_rejects_tcp() { filter input 'tcp flags syn / syn,ack reject with icmp admin-prohibited'; }
strike_drops_tcp_out() { filter output 'ip protocol tcp drop'; }
strike_drops_all_out() { filter output drop; }
strike_forwards_nothing() { filter forward drop; }
strike_forwards_only_ping() { filter forward 'ct state established accept; ip protocol != icmp drop'; }
strike_forwards_one_way() { filter forward "iifname $interface oifname $other_interface drop"; }
strike_forwards_only_small() { filter forward 'meta length > 1500 drop'; }
strike_tunnel_rule() {
	printf '%s\n' 'route replace default dev leak0 table 52' 'route replace throw 192.0.2.0/24 table 52' \
		'rule add priority 5270 to 10.0.0.0/8 lookup 52' | on "$host" ip -force -batch - || true
}
strike_foreign_route() { on "$host" ip route replace "$(mesh_address "$far")" dev leak0 protocol 99; }
strike_black_hole() { on "$host" ip route replace blackhole "$(mesh_address "$far")" protocol 99; }
strike_prohibiting_rule() { on "$host" ip rule add priority 5270 to "$(mesh_address "$far")" prohibit || true; }
strike_narrow() { replug 1X EDR; }
strike_slow() { replug 4X SDR; }
strike_ten_gigabits() { replug 10000; }
strike_noisy() { cable noise "$host:$port" 1; }
strike_counts_errors() { port_counter "$host:$port" link_downed 255; }
strike_unit_disabled() { rm -f "$(host_root "$host")"/etc/systemd/system/*.wants/meshd.service; }
strike_management_down() { management down "$host"; }
strike_drops_ping() { filter input 'icmp type echo-request drop'; }
strike_stateful_firewall() { filter input 'ct state established accept; ip saddr 10.77.0.0/16 accept; drop'; }
strike_strict_host() { on "$host" sysctl -q net.ipv4.conf.all.{rp_filter=1,arp_ignore=2}; }

# prepare_faults HOST: once the mesh runs.
prepare_faults() {
	add_default_route "$1" && on "$1" cp -a /var/lib/ibmesh/plan.json /etc/systemd/system /root
}

clear_errors() { if is_ethernet "$1"; then cable noise "$1" 0; else port_counter "$1" link_downed 0; fi; }

# mend_host HOST STRUCK_HOSTS: a new meshd holds nothing against a cable.
mend_host() {
	if [[ $2 != *$1* ]]; then
		{ is_calm "$1" && [[ ! $(report "$1") =~ \"flaps\":[1-9] ]]; } || on "$1" systemctl restart meshd
		return
	fi
	management up "$1"
	clear_errors "$1:1" && clear_errors "$1:2"
	# shellcheck disable=SC2016
	on "$1" sh -ec 'nft flush ruleset
		printf "%s\n" "route flush protocol 99" "rule delete priority 5270" "rule delete priority 5270" |
			ip -force -batch - 2>/dev/null || true
		for setting in rp_filter arp_ignore; do echo 0 >/proc/sys/net/ipv4/conf/all/$setting; done
		cp /root/plan.json /var/lib/ibmesh
		cp -a /root/system /etc/systemd
		systemctl restart meshd'
}

# mend_faults STRUCK_HOSTS [HOST:PORT]...: those ports' cables are put back too.
mend_faults() {
	local port
	for port in "${@:2}"; do cable pull "$port" 2>/dev/null || true; done
	mend_ring
	for port in "${stopped_sms[@]}"; do on "${port%:*}" systemctl start "mesh-sm@$(guid "$port")"; done
	stopped_sms=()
	each "$RIG_HOSTS" mend_host "$1"
}
