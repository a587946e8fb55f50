# shellcheck shell=bash
# A lone host's survey, and doctor without kernel modules, which all hosts of a boot share.
# lab: --hosts 2 --timeout 120
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

case_lost_query() {
	cable plug A:1 B:1
	wait_for 20 port_is A:1 Init
	cable loss A:1 100
	check "a survey ends" on A meshctl metrics
	check "having asked three times" prints '^B:1 .* drop_loss=3( |$)' ports
	cable pull A:1
}

case_missing_modules() {
	check "doctor finds no error" on A meshctl doctor
	rmmod ib_ipoib
	check "doctor fails without IPoIB" exits 1 on A meshctl doctor
	mentions "it names the module" '^error: a: ibw0/1 .*\[ipoib-missing\]$' 'modprobe -a ib_ipoib'
	rmmod ib_umad
	check "doctor fails without umad" exits 1 on A meshctl doctor
	mentions "it names both, and Debian's package" '^error: a: ibw0/1 .*\[umad-missing\]$' \
		'modprobe -a ib_umad ib_ipoib.*apt install rdma-core'
	require "that command runs" on A sh -c "$(grep -o -m 1 'modprobe -a ib_umad[^`]*' <<<"$output")"
	rig_interface_moves A | ip -batch -
	check "and mends both" on A meshctl doctor
}

run_cases "$@"
