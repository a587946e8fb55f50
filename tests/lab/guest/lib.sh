# shellcheck shell=bash
# For guest scripts: . "$RIG/guest/lib.sh"
# A HOST is a letter. A PORT is such as A:1.

rig_debugfs=/sys/kernel/debug/ibwire rig_scratch=${RIG_APART-/.rig}
# shellcheck source=tests/lab/guest/ethernet.sh
. "$RIG/guest/ethernet.sh"

# on HOST COMMAND...: runs a program on a host.
on() {
	local enter
	rig_entry "$1" && "${enter[@]}" "${@:2}"
}

# spawn HOST COMMAND...: the same in the background. $! is then the program's own id.
spawn() {
	local enter
	rig_entry "$1"
	"${enter[@]}" "${@:2}" &
}

# Sets the caller's $enter to a command that runs its program on a host.
rig_entry() {
	local at=/.rig/hosts/$1 folder=$PWD
	[[ ! $folder =~ ^/(etc|var)/ ]] || folder=/ # Each host has its own.
	enter=(nsenter --net="$at/net" --mount="$at/mnt" --uts="$at/uts" --wdns="$folder")
}

rig_control() {
	local file=control
	! is_ethernet "${2-}" || file=ethernet
	echo "$*" >"$rig_debugfs/$file" && return
	echo "rig: refused: $*" >&2
	return 1
}

# cable plug PORT PORT [1X|4X SDR|DDR|QDR|FDR|EDR], or for Ethernet [MEGABITS]
# cable pull PORT
# cable loss PORT PERCENT
cable() { rig_control "$@"; }

# port_reset PORT: drops the link and forgets all that an SM configured, like a power cycle.
port_reset() { is_ethernet "$1" || rig_control reset "$1"; }

# replace_card HOST: gives its card new GUIDs, which `guid` does not know. Follow it with reload_driver.
replace_card() { rig_control replace "$1:1"; }

# port_counter PORT NAME VALUE: sets an error counter, named as in sysfs.
port_counter() { rig_control counter "$@"; }

# ports: prints each port's state, LIDs, peer, and counts of dropped packets by reason.
ports() { cat "$rig_debugfs/ports"; }

# port_is PORT Down|Init|Armed|Active
port_is() { port_shows "$1" "^$2 "; }

# port_shows PORT REGEX: the rest of its line in `ports` matches. Sets BASH_REMATCH.
# The file is read in one piece: `read` seeks after each line, the kernel then writes the text anew,
# and a counter that has grown a digit shifts the next line.
port_shows() {
	[[ $'\n'$(<"$rig_debugfs/ports") =~ $'\n'$1\ ([^$'\n']*) && ${BASH_REMATCH[1]} =~ $2 ]]
}

# hca HOST, guid PORT, netdev PORT: print the names that the host's tools use.
hca() { echo "ibw$(($(printf %d "'$1") - 65))"; }
guid() { printf '0x021b00000000%02x%02x\n' $(($(printf %d "'$1") - 64)) "${1#*:}"; }
netdev() {
	local index=$((${1#*:} - 1))
	if is_ethernet "$1"; then
		rig_ethernet_netdev "$1"
	elif [[ -z $RIG_UDEV ]]; then
		echo "ib$index"
	elif ((index == 0)); then
		echo ibp0s3
	else
		echo "ibp0s3d$index"
	fi
}

# The interfaces of ports 1 and 2, which have the same names on every host.
IB0=$(rig_ethernet=/none netdev A:1) IB1=$(rig_ethernet=/none netdev A:2)
export IB0 IB1

# rig_interface_moves HOST: prints the ip commands that hand a host its card's new interfaces.
# Linux 6.1 makes them in the first namespace. A newer kernel makes them where the card is.
rig_interface_moves() {
	local path address port card
	printf -v card %02x $(($(printf %d "'$1") - 64))
	for path in /sys/class/net/ib[0-9]*; do
		{ read -r address <"$path/address" && read -r port <"$path/dev_port"; } 2>/dev/null || continue
		[[ $address != *:$card:?? ]] || echo "link set ${path##*/} netns $1 name ib$port"
	done
}

# capture gsi|all|sets|off: starts afresh or stops. capture show: prints it, for decode-mads.
capture() {
	if [[ $1 == show ]]; then
		cat "$rig_debugfs/capture"
	else
		rig_control capture "$1"
	fi
}

# wait_for SECONDS COMMAND...: repeats a command until it succeeds.
wait_for() {
	local deadline=$((${EPOCHREALTIME/./} + $1 * 1000000))
	until "${@:2}"; do
		if ((${EPOCHREALTIME/./} > deadline)); then
			echo "rig: still failing after $1 s: ${*:2}" >&2
			return 1
		fi
		read -rt "${rig_poll-0.05}" <>"$rig_scratch/silence" || true # a sleep that needs no process
	done
}

# start_opensm PORT [OPTION]...: as Debian's opensm@.service starts it. $! is its id.
start_opensm() {
	local id
	id=$(guid "$1")
	spawn "${1%:*}" opensm --guid "$id" --log_file "/var/log/opensm.$id.log" "${@:2}" >/dev/null
}

# ipoib_up PORT ADDRESS/PREFIX...: adds the addresses and brings the interface up.
ipoib_up() {
	local dev address
	dev=$(netdev "$1")
	{
		for address in "${@:2}"; do
			echo "address add $address dev $dev"
		done
		echo "link set $dev up"
	} | on "${1%:*}" ip -batch -
}

# reaches HOST ADDRESS: one quiet ping.
reaches() { on "$1" ping -n -c 1 -W 1 "$2" >/dev/null 2>&1; }

# Under run --systemd, hosts can also crash, shut down and boot.
if [[ -n ${RIG_SYSTEMD-} ]]; then
	# shellcheck source=tests/lab/guest/systemd.sh
	. "$RIG/guest/systemd.sh"
fi
if [[ -n ${RIG_APART-} ]]; then
	# shellcheck source=tests/lab/guest/apart.sh
	. "$RIG/guest/apart.sh"
fi
