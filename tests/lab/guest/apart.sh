# shellcheck shell=bash disable=SC2154 # run sets $machine and $kernel_options
# What lib.sh replaces under run --apart, where each host is a virtual machine and the script runs
# outside them all. Port 1 of each host is cabled to port 2 of the next, and the last to the first.

# shellcheck source=/dev/null
. "$RIG_APART/machine"

netdev() { echo "eth$((${1#*:} - 1))"; }

# far_end PORT
far_end() {
	local ring=${RIG_HOSTS// /} before
	before=${ring%%"${1%:*}"*}
	if [[ $1 == *:1 ]]; then
		echo "${ring:(${#before} + 1) % ${#ring}:1}:2"
	else
		echo "${ring:${#before}-1:1}:1"
	fi
}

# host_boot HOST: returns when it takes commands. Its disk is as the last power cut left it.
host_boot() {
	local at=$RIG_APART/$1 port wiring=()
	[[ -e $at.disk ]] || /usr/sbin/mkfs.ext4 -q "$at.disk" 256M >/dev/null || return
	rm -f "$at".{shell,monitor}.{in,out} "$at":?
	mkfifo "$at".{shell,monitor}.{in,out}
	for port in 1 2; do
		wiring+=(-device "virtio-net-pci,id=port$port,netdev=cable$port,speed=25000,duplex=full,host_mtu=9000,romfile=,mac=$(mac "$1:$port")"
			-netdev "dgram,id=cable$port,local.type=unix,local.path=$at:$port,remote.type=unix,remote.path=$RIG_APART/$(far_end "$1:$port")")
	done
	"${machine[@]}" "${wiring[@]}" -drive "if=virtio,format=raw,file=$at.disk" \
		-append "$kernel_options net.ifnames=0 systemd.show_status=no rig_host=${1,}" \
		-chardev "pipe,id=output,path=$at.shell" -monitor "pipe:$at.monitor" \
		-chardev "file,id=console,append=on,path=$RIG_OUT/console.$1.log" -serial chardev:console >&2 &
	echo $! >"$at.pid"
	disown
	rig_answer "$1"
}

# host_crash HOST: a power cut, which loses all that its kernel had yet to write.
host_crash() {
	local pid
	pid=$(<"$RIG_APART/$1.pid")
	kill -KILL "$pid" && wait_for 10 test ! -e "/proc/$pid/fd/0"
}

# on HOST COMMAND...: one at a time for each host. Both outputs come on the first, once it has ended.
on() {
	printf '%s\n' "$(printf '%q ' "${@:2}")" >"$RIG_APART/$1.shell.in"
	rig_answer "$1"
}

rig_answer() {
	local line
	while IFS= read -r line; do
		[[ $line != rig-status\ * ]] || return "${line#* }"
		echo "$line"
	done <"$RIG_APART/$1.shell.out"
	return 125
}

# cable pull|plug PORT
cable() {
	local port state=on
	[[ $1 == plug ]] || state=off
	for port in "$2" "$(far_end "$2")"; do
		echo "set_link port${port#*:} $state" >"$RIG_APART/${port%:*}.monitor.in"
	done
}

ports() { :; }
