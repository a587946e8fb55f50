# shellcheck shell=bash
# For scenarios about segments. A guest is a namespace that can move from host to host. Includes
# neighbours.sh.
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

add_bridge() { on "$1" ip link add vmbr1 up type bridge forward_delay 0; }

# start_guest N HOST [MTU]: the namespace gN, whose tapN is a port of that host's vmbr1.
start_guest() {
	ip netns add "g$1" &&
		ip link add "tap$1" mtu "${3-1500}" netns "$2" type veth peer name eth0 mtu "${3-1500}" netns "g$1" &&
		in_guest "$1" ip link set eth0 up && plug_guest "$1" "$2"
}

plug_guest() { on "$2" ip link set "tap$1" master vmbr1 up; }
in_guest() { ip netns exec "g$1" "${@:2}"; }

# guest_pings N TARGET...
guest_pings() {
	local target
	for target in "${@:2}"; do in_guest "$1" ping -nqc 1 -W 1 "$target" >/dev/null || ! echo "g$1 cannot ping $target" || return; done
}

# guest_ping_start NAME N TARGET: for ping_stop.
guest_ping_start() {
	: >"/.rig/ping.$1"
	ip netns exec "g$2" ping -n -D -i 0.01 "$3" >>"/.rig/ping.$1" 2>&1 &
	echo $! >"/.rig/ping.$1.pid"
	wait_for 30 grep -q 'bytes from' "/.rig/ping.$1"
}

is_healthy() { wait_for 60 meshctl status "$triangle" >/dev/null || meshctl status "$triangle"; }
