# shellcheck shell=bash disable=SC2154 # lib.sh sets rig_debugfs
# The part of lib.sh that works Ethernet ports.

rig_ethernet=/.rig/ethernet

# ethernet plain|twins|thunderbolt PORT...: from now on, each of those names means an Ethernet port
# to `cable` and `netdev`, and the host has it, also after a reboot. `ethernet none` undoes that.
# The HCA's port of the same number stays, with no cable.
ethernet() {
	local port
	mkdir -p $rig_ethernet
	for port in "${@:2}"; do
		[[ -z ${rig_cables-} ]] || : >>"$rig_cables/$port" # It may lie beyond the HCA's.
		cable pull "$port" 2>/dev/null || true
		! is_ethernet "$port" || unload_ethernet "$port" || return
		rm -f "$rig_ethernet/$port"
		[[ $1 == none ]] || { echo "$1" >"$rig_ethernet/$port" && load_ethernet "$port"; } || return
	done
}

is_ethernet() { [[ -f $rig_ethernet/$1 ]]; }

# unload_ethernet PORT, load_ethernet PORT: its interfaces go and come, as with its driver.
unload_ethernet() { rig_control detach "$1"; }
load_ethernet() {
	nsenter --net="/.rig/hosts/${1%:*}/net" /.rig/busybox echo attach "$1" "$(<"$rig_ethernet/$1")" \
		>"$rig_debugfs/ethernet"
}

# each_ethernet_port HOST COMMAND
each_ethernet_port() {
	local file
	for file in "$rig_ethernet/$1":*; do
		[[ ! -f $file ]] || "$2" "${file##*/}" || return
	done
}

# mac PORT: prints its permanent address, unless it is Thunderbolt's, which has none.
mac() { printf '02:1b:00:00:%02x:%02x\n' $(($(printf %d "'$1") - 64)) "${1#*:}"; }

# A Thunderbolt interface has the first name that was free.
rig_ethernet_netdev() {
	if [[ $(<"$rig_ethernet/$1") == thunderbolt ]]; then
		on "${1%:*}" sh -c "ls /sys/devices/ethwire/${1/:/}/*/domain0/0-0/0-*/0-*/net"
	else
		echo "eth${1#*:}"
	fi
}
