# shellcheck shell=bash
# The time of apply on a line of twelve. All twelve hosts share the guest's one CPU.
# lab: --systemd --hosts 12 --memory 2048 --timeout 900
# shellcheck source=tests/lab/guest/outage.sh
. "$RIG/guest/outage.sh"

case_apply() {
	cable_line "$RIG_OUT/line.yaml"
	timed meshctl apply --timeout 400 "$RIG_OUT/line.yaml"
	figure "apply on 12 hosts, from cold" ms "$elapsed_ms"
	timed meshctl apply --timeout 400 "$RIG_OUT/line.yaml"
	figure "apply on 12 hosts, repeated" ms "$elapsed_ms"
}

run_cases "$@"
