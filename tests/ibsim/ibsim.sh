#!/bin/bash
# usage: ibsim.sh MESH_SM
# Runs mesh-sm against ibsim, whose SMA shares nothing with the lab's or the simulation's.
set -euo pipefail
PATH=$PATH:/usr/sbin
mesh_sm=$(readlink -f "$1")
here=$(dirname "$(readlink -f "$0")")
library=$(dpkg --listfiles libumad2sim0 | grep '/libumad2sim\.so$')
scratch=$(mktemp -d)
cd "$scratch" # The library makes its stand-in for sysfs here.

end_jobs() {
	local ids
	mapfile -t ids <<<"$(jobs -p)"
	disown -a # Or bash reports each death.
	kill -KILL "${ids[@]}" 2>/dev/null || true
}
trap 'end_jobs; rm -rf "$scratch"' EXIT

# on NODE COMMAND...
on() { SIM_HOST=$1 LD_PRELOAD=$library timeout 10 "${@:2}" 2>&1; }

# soon WHAT REGEX COMMAND...: ends the test unless the command's output matches within a minute.
soon() {
	local output deadline=$((SECONDS + 60))
	until output=$("${@:3}") && [[ $output =~ $2 ]]; do
		if ((SECONDS > deadline)); then
			printf 'FAILED: %s\n%s\n' "$1" "$output"
			tail -n 20 ./*.log
			exit 1
		fi
		sleep 0.1
	done
	echo "ok: $1"
}

start_fabric() {
	export IBSIM_SOCKNAME=ibmesh-$$-$1
	ibsim --start --no-console "$here/$1.net" >ibsim.log 2>&1 &
	soon "ibsim runs $1.net" "@$IBSIM_SOCKNAME:ctl" cat /proc/net/unix
}

# start_sm NODE [OPTION]...: $! is its id.
start_sm() {
	mkdir -p "$1"
	: >"$1/status"
	RUNTIME_DIRECTORY=$1 SIM_HOST=$1 LD_PRELOAD=$library "$mesh_sm" \
		--guid "$(on "$1" ibstat --port_list | grep -m1 '^0x')" "${@:2}" >>"$1.log" 2>&1 &
}

start_fabric pair
start_sm b --lid 5 --peer-lid 9 --packet-lifetime 14
master=$!
soon "the far port comes up as planned" 'Lid:\.*9.SMLid:\.*5.*LinkState:\.*Active' \
	on a smpquery -D portinfo 0 1
soon "so does the near one" 'Lid:\.*5.SMLid:\.*5.*LinkState:\.*Active' on b smpquery -D portinfo 0 1
start_sm a
soon "the second SM stands by" 'role=standby.reason=the peer is master' cat a/status
soon "sminfo finds the master" 'priority 15 state 3' on a sminfo
soon "the SA gives a path" 'dlid\.*5.*slid\.*9' on a saquery -p --src-to-dst 9:5
soon "with the packet lifetime that was asked for" 'pkt_life\.*0x8E' on a saquery -p --src-to-dst 9:5
kill -TERM "$master"
soon "the standby takes over" 'role=master.*Active.failovers=1' cat a/status
soon "it keeps the LIDs" 'Lid:\.*5.SMLid:\.*9.*LinkState:\.*Active' on a smpquery -D portinfo 0,1 1
soon "and gives its own packet lifetime, the default" 'pkt_life\.*0x90' on a saquery -p --src-to-dst 9:5
end_jobs

# The three ports that an SM on this card would reach first.
port_settings() {
	on b smpquery -D portinfo 0,1,1 1 && on b smpquery -D portinfo 0,1 1 && on b smpquery -D portinfo 0,1 0
}

start_fabric switch
before=$(port_settings)
start_sm a --lid 5 --peer-lid 9
soon "a switch is named" 'role=discovering.reason=a switch is at the far end' cat a/status
soon "the fabric sees no candidate SM" 'state 0 SMINFO_NOTACT' on b sminfo -D 0,1,1
soon "it has looked more than once" 'activity count ([3-9]|[0-9]{2,}) ' on b sminfo -D 0,1,1
# Holding issm shows in the capabilities, and is no setting.
diff <(grep -Ev 'CapMask|IsSM$' <<<"$before") <(port_settings | grep -Ev 'CapMask|IsSM$')
echo "ok: nothing was set"
