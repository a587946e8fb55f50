# shellcheck shell=bash
# For benchmarks of a running mesh. Includes busy.sh.
# shellcheck source=tests/lab/guest/busy.sh
. "$RIG/guest/busy.sh"

# shellcheck disable=SC2034 # for the benchmarks
trials=(1 2 3 4 5) flow_ms=1

# figure WHAT UNIT VALUE...: prints the median and the spread.
figure() {
	local sorted
	mapfile -t sorted < <(printf '%s\n' "${@:3}" | sort -n)
	printf '  %-48s %6s %-7s (%s to %s)\n' "$1" "${sorted[${#sorted[@]} / 2]}" "$2" "${sorted[0]}" \
		"${sorted[-1]}"
}

# around PAIR COMMAND...: runs a flow across a command, and sets flow_gap_ms and flow_lost.
# The kernel reports one link change a second, so a quiet second comes before and after. So does a
# random part of one, lest all trials meet the timers in the same phase.
around() {
	sleep 1
	require "traffic flows" flow_start "$1" "$flow_ms"
	sleep "0.$((RANDOM % 3))$((RANDOM % 10))$((RANDOM % 10))"
	"${@:2}"
	sleep 1.2
	check "traffic resumes" flow_stop "$1"
}

# timed COMMAND...: sets elapsed_ms.
timed() {
	local start=${EPOCHREALTIME/./}
	require "$1 succeeds" "$@"
	# shellcheck disable=SC2034 # for the caller
	elapsed_ms=$(((${EPOCHREALTIME/./} - start) / 1000))
}

mend_and_wait() { mend_ring && await_calm; }
