# shellcheck shell=bash
# A VPN for each host, whose server is the script's own machine. It needs the layer wireguard.

readonly internet=203.0.113.1

tunnel_address() { echo "10.200.0.$(($(printf %d "'$1") - 63))"; }

# serve_vpn: also writes each host's wg0.conf, for a full tunnel.
serve_vpn() {
	local host key server_key
	modprobe wireguard
	(umask 077 && wg genkey >/run/server.key)
	server_key=$(wg pubkey </run/server.key)
	printf '%s\n' 'link add vpn up type wireguard' 'address add 10.200.0.1/24 dev vpn' \
		"address add $internet dev vpn" | ip -batch -
	wg set vpn listen-port 51820 private-key /run/server.key
	for host in $RIG_HOSTS; do
		key=$(wg genkey)
		wg set vpn peer "$(wg pubkey <<<"$key")" allowed-ips "$(tunnel_address "$host")"
		install -D -m 600 /dev/stdin "$(host_root "$host")/etc/wireguard/wg0.conf" <<-END
			[Interface]
			PrivateKey = $key
			Address = $(tunnel_address "$host")
			[Peer]
			PublicKey = $server_key
			Endpoint = 192.0.2.1:51820
			AllowedIPs = 0.0.0.0/0
		END
	done
}

start_wg_quick() { on "$1" wg-quick up wg0 2>&1; }
stop_wg_quick() { on "$1" wg-quick down wg0; }

tailscale_rules() {
	printf "rule $1 priority %s\n" '5210 fwmark 0x80000/0xff0000 lookup main' \
		'5230 fwmark 0x80000/0xff0000 lookup default' '5250 fwmark 0x80000/0xff0000 unreachable' '5270 lookup 52'
}

# With Tailscale's rules and its routes for an exit node, round the same tunnel.
start_tailscale() {
	# shellcheck disable=SC2016
	on "$1" sh -ec 'ip link add wg0 up type wireguard; ip address add $0 dev wg0
		grep -v Address /etc/wireguard/wg0.conf | wg setconf wg0 /dev/stdin; wg set wg0 fwmark 0x80000' \
		"$(tunnel_address "$1")" &&
		{ printf 'route add %s table 52\n' 'throw 192.0.2.0/24' 'default dev wg0' && tailscale_rules add; } |
		on "$1" ip -batch -
}

stop_tailscale() {
	{ printf '%s\n' 'link delete wg0' 'route flush table 52' && tailscale_rules delete; } | on "$1" ip -batch -
}

# count_leaks HOST, leaks HOST: the packets for the mesh that are handed to the tunnel.
count_leaks() {
	on "$1" nft 'table ip leaks { chain last { type filter hook postrouting priority 1000;
		oifname wg0 ip daddr { 10.77.0.0/16, 10.10.0.0/16 } counter; }; }'
}

has_no_leak() { prints 'packets 0 ' on "$1" nft list table ip leaks; }
