# shellcheck shell=bash
# On a line of twelve, every host's trials cross the same few cables, and must not harm them.
# lab: --systemd --hosts 12 --memory 2048 --timeout 900
# shellcheck source=tests/lab/guest/busy.sh
. "$RIG/guest/busy.sh"

line=$RIG_OUT/line.yaml

case_trials_harm_no_cable() {
	local attempt
	cable_line "$line"
	require "apply succeeds" meshctl apply "$line"
	for attempt in 1 2 3; do
		check "status $attempt finds the mesh healthy" meshctl status "$line"
	done
	check "no cable was given up" each "$RIG_HOSTS" never_demoted
	check "a full-size packet crosses the line" on A ping -c 1 -W 5 -M 'do' -s 65000 "$(mesh_address L)"
}

run_cases "$@"
