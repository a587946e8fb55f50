# shellcheck shell=bash
# For scenarios: named cases, and the checks in them. Includes lib.sh.
# shellcheck source=tests/lab/guest/lib.sh
. "$RIG/guest/lib.sh"

# What the command of the latest check printed, on both of its outputs.
output=''
check_failures=$rig_scratch/failures.$$ check_count=0

# check WHAT COMMAND...: the case fails if the command does, but goes on.
check() { check_run "$@" || true; }

# require WHAT COMMAND...: the same, but a failure ends the case.
require() { check_run "$@" || exit 1; }

# expect WHAT TEXT COMMAND...: as check, and the command must print exactly the text.
expect() {
	check_run "$1" "${@:3}" || return 0
	[[ $output == "$2" ]] || fail "$1" "expected: $2" "     got: $output"
}

# mentions WHAT REGEX...: each must match a line that the latest check's command printed.
mentions() {
	local pattern
	for pattern in "${@:2}"; do
		has_line "$pattern" "$output" || fail "$1" "no line matches: $pattern" "$output"
	done
}

# fail WHAT [DETAIL]...: fails the case, which goes on.
fail() {
	local details
	printf -v details '%s\n' "${@:2}"
	details=${details%$'\n'}
	echo "  FAILED: $1"
	[[ -z $details ]] || echo "    ${details//$'\n'/$'\n'    }"
	echo "$1" >>"$check_failures"
}

# not COMMAND...: succeeds if the command ran and failed.
not() {
	local status=0
	[[ $1 != prints ]] || ! echo "that would pass for a command that fails: use omits" || return 2
	"$@" || status=$?
	((status > 0 && status != 126 && status != 127))
}

# exits STATUS COMMAND...: succeeds if the command ends with that status.
exits() {
	local status=0
	"${@:2}" || status=$?
	((status == $1)) || ! echo "exit status $status, not $1"
}

# prints REGEX COMMAND...: succeeds if a line of its standard output matches, whatever its status.
prints() {
	local text
	text=$("${@:2}") || true
	echo "$text"
	has_line "$1" "$text"
}

# omits REGEX COMMAND...: succeeds if the command does, and no line of its standard output matches.
omits() {
	local text status=0
	text=$("${@:2}") || status=$?
	echo "$text"
	((status == 0)) && ! has_line "$1" "$text"
}

# has_line REGEX TEXT: as grep -E, without the cost of a process.
has_line() {
	local line
	while IFS= read -r line; do
		[[ $line =~ $1 ]] && return
	done <<<"$2"
	return 1
}

# run_cases [NAME]...: runs the scenario's functions case_NAME, by default all in the file's order,
# and fails if any did. Each runs in a subshell under `set -eu`. If the scenario has them, set_up runs first,
# in this shell, and before_case and after_case run around each case.
run_cases() {
	local names=("$@") name passed=0 failed=0
	(($#)) || mapfile -t names < <(sed -n 's/^case_\([a-z0-9_]*\)().*/\1/p' "${BASH_SOURCE[1]}")
	for name in "${names[@]:-}"; do
		declare -F "case_$name" >/dev/null || ! echo "there is no case '$name' in $0" || exit 2
	done
	: >"$check_failures"
	if declare -F set_up >/dev/null; then
		check_strictly set_up
		[[ ! -s $check_failures ]] || exit 1
	fi
	set +e
	for name in "${names[@]}"; do
		check_case "$name"
		if [[ -s $check_failures ]]; then ((++failed)); else ((++passed)); fi
	done
	echo "$passed passed, $failed failed"
	((failed == 0))
}

check_run() {
	local status=0 log=$rig_scratch/check.$BASHPID.$((++check_count))
	"${@:2}" >"$log" 2>&1 || status=$?
	output=$(<"$log")
	((status == 0)) || fail "$1" "\$ ${*:2}" "${output:-(status $status and no output)}"
	return "$status"
}

# Runs a function, if there is one, so that a command's failure ends the shell and says where.
check_strictly() {
	declare -F "$1" >/dev/null || return 0
	# shellcheck disable=SC2034 # the trap reads it
	local shell=$BASHPID
	trap '((BASHPID != shell)) || fail "${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"' ERR
	set -Eeu
	"$1"
	set +Eeu
	trap - ERR
}

check_case() {
	local start=$EPOCHSECONDS verdict=ok status
	: >"$check_failures"
	echo "case $1"
	# Not `(...) || fail`, which would turn `set -e` off inside.
	(
		check_strictly before_case
		check_strictly "case_$1"
	)
	status=$?
	[[ $status == 0 || -s $check_failures ]] || fail "the case ended with status $status"
	[[ ! -s $check_failures ]] || check_diagnose "$1" "$start"
	(check_strictly after_case)
	status=$?
	((status == 0)) || fail after_case
	[[ ! -s $check_failures ]] || verdict=FAILED
	echo "$verdict: $1 ($((EPOCHSECONDS - start)) s)"
}

# Shows the ports and the end of each host's journal since the case began. All of it is kept.
check_diagnose() {
	local host journal
	ports
	for host in ${RIG_SYSTEMD:+$RIG_HOSTS}; do
		journal=$RIG_OUT/$1.$host.journal
		journalctl --quiet --directory "$(host_root "$host")/var/log/journal" --since "@$2" \
			--output short-precise >"$journal"
		echo "-- the journal of $host ends:"
		grep -Ev ' (sshd|sudo)\[' "$journal" | tail -n 25
	done
}
