# shellcheck shell=bash
# A sound triangle is never called unhealthy, and no traffic is moved, idle or saturated.
# For a run of another length: scripts/lab slow/no-false-alarm MINUTES [CASE]
# lab: --systemd --timeout 3000
# shellcheck source=tests/lab/guest/busy.sh
. "$RIG/guest/busy.sh"

triangle=$RIG_OUT/triangle.yaml
minutes=${1:-10}

set_up() {
	ring "$triangle" 'mtu: 9000'
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
}

stays_healthy() {
	local end=$((EPOCHSECONDS + 60 * minutes)) asked=0
	for (( ; EPOCHSECONDS < end; asked++)); do
		check "status finds the mesh healthy" meshctl status "$triangle"
		sleep 10
	done
	echo "  status was asked $asked times"
	check "no traffic was moved" each "$RIG_HOSTS" never_demoted
}

case_idle() { stays_healthy; }

case_saturated() {
	while_busy stays_healthy
}

run_cases "${@:2}"
