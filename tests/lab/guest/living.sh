# shellcheck shell=bash
# For scenarios about the days after set-up. Includes traffic.sh.
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

file=$RIG_OUT/mesh.yaml

# network_of HOST: prints the first three numbers of the network behind it.
network_of() { echo "10.10.$(($(printf %d "'$1") - 64))"; }

# Prints a line for `topology` that gives each host its network.
hosts_with_networks() {
	local host entries=''
	for host in $RIG_HOSTS; do entries+="${entries:+, }${host,}: {networks: [$(network_of "$host").0/24]}"; done
	echo "hosts: {$entries}"
}

# add_guest HOST: at .2, on a bridge.
add_guest() {
	# shellcheck disable=SC2016
	on "$1" sh -ec 'ip netns add guest
		printf "%s\n" "link add br0 up type bridge" "address add $0.1/24 dev br0" \
			"link add tap0 up master br0 type veth peer name eth0 netns guest" | ip -batch -
		printf "%s\n" "link set lo up" "link set eth0 up" "address add $0.2/24 dev eth0" "route add default via $0.1" |
			ip -netns guest -batch -' "$(network_of "$1")"
}

forward_for_guests() { on "$1" sysctl -q net.ipv4.conf.br0.forwarding=1; }

# guest_reaches_all HOST: its guest reaches every host and every guest, and so does the host.
guest_reaches_all() {
	local host targets=()
	for host in $RIG_HOSTS; do targets+=("$(network_of "$host").2" "$(mesh_address "$host")"); done
	# shellcheck disable=SC2016
	pings "$1" -W1 "${targets[@]}" && on "$1" ip netns exec guest sh -c \
		'for to; do ping -q -c 1 -W 1 $to >/dev/null || { echo "a guest cannot ping $to"; exit 1; }; done' sh "${targets[@]}"
}

# guests_ping_start NAME FROM TO: as ping_start, from one host's guest to another's.
guests_ping_start() {
	: >"/.rig/ping.$1"
	spawn "$2" ip netns exec guest ping -n -D -i 0.01 "$(network_of "$3").2" >>"/.rig/ping.$1" 2>&1
	echo $! >"/.rig/ping.$1.pid"
	wait_for 30 grep -q 'bytes from' "/.rig/ping.$1"
}

# watch_pairs PAIR..., nothing_was_lost PAIR...: a pair is written as AB.
watch_pairs() {
	local pair
	for pair; do ping_start "$pair" "${pair:0:1}" "$(mesh_address "${pair:1}")" -i 0.02; done
}

nothing_was_lost() {
	local pair
	for pair; do
		check "the ping on $pair goes on" ping_stop "$pair"
		expect "and loses none of $ping_sent" 0 echo "$ping_lost"
	done
}

no_speed_test_runs() { ! pgrep -l 'iperf3|ib_write_bw'; }
