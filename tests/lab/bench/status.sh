# shellcheck shell=bash
# The time of `status` on a healthy triangle, beside that of ssh alone and of the last release.
# lab: --systemd --timeout 400
# shellcheck source=tests/lab/guest/outage.sh
. "$RIG/guest/outage.sh"

triangle=examples/triangle.yaml

bare_ssh() { ssh -o BatchMode=yes "$1" true; }

# time_of WHAT COMMAND...
time_of() {
	local _ times=()
	for _ in "${trials[@]}"; do
		timed "${@:2}"
		times+=("$elapsed_ms")
	done
	figure "$1" ms "${times[@]}"
}

# time_status PROGRAM
time_status() {
	time_of "status, from a machine with no card" "$1" status $triangle
	time_of "status, from a mesh host" on A meshctl status
}

case_status() {
	cable_as $triangle
	require "apply succeeds" meshctl apply $triangle
	time_of "ssh to one host" bare_ssh B
	time_of "ssh to all three at once" each "$RIG_HOSTS" bare_ssh
	time_status meshctl
}

case_last_release() {
	require "destroy succeeds" meshctl destroy $triangle
	cp build/old-release.deb "$RIG_OUT"
	each "$RIG_HOSTS" remove_staged_copy
	require "it is installed" each "$RIG_HOSTS" on dpkg --install "$RIG_OUT/old-release.deb"
	cp "$(host_root A)/usr/bin/meshctl" /tmp/old-meshctl
	require "apply succeeds" /tmp/old-meshctl apply $triangle
	time_status /tmp/old-meshctl
}

run_cases "$@"
