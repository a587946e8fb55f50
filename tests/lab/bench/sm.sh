# shellcheck shell=bash
# mesh-sm beside OpenSM, stock and tuned: five trials of each, and a verdict on each target.
# mesh-sm and the tuned OpenSM take turns on one pair. The stock trials, which mostly sleep, have
# a pair each.
# lab: --cpus 2 --hosts 12 --timeout 600
# shellcheck source=tests/lab/guest/sm.sh
. "$RIG/guest/sm.sh"

figures=$RIG_OUT/figures
idle_seconds=4 pulled_ms=1000
sm_logs=/.rig # In memory: writing to $RIG_OUT is slow.

printf '%s\n' 'sweep_interval 1' 'sminfo_polling_timeout 1000' 'polling_retry_number 2' >/.rig/tuned.conf

# start PORT PRIORITY: the priority is for OpenSM, whose master would otherwise hand over.
start() {
	case $kind in
	mesh) sm_start "$1" ;;
	tuned) opensm_start "$1" --priority "$2" --config /.rig/tuned.conf ;;
	stock) opensm_start "$1" --priority "$2" ;;
	esac
}

# As in lib.sh, but the clock starts when the program is executed, once it is on its host.
spawn() {
	local at=/.rig/hosts/$1
	# shellcheck disable=SC2016
	nsenter --net="$at/net" --mount="$at/mnt" --uts="$at/uts" \
		bash -c 'echo "${EPOCHREALTIME/./}" >"$0" && exec "$@"' "/.rig/mark.$1" "${@:2}" &
}

mark() { echo "${EPOCHREALTIME/./}" >"/.rig/mark.$a"; }
record() { echo "$1 $kind $2" >>"$figures"; }
record_time() {
	local now=${EPOCHREALTIME/./} marked
	read -r marked <"/.rig/mark.$a"
	record "$1" $(((now - marked) / 1000))
}
pause_ms() { read -rt "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))" <>/.rig/silence || true; }

# Spreads the trials evenly over OpenSM's polling period, which the last event began.
stagger() { pause_ms $((trial * period_ms / 5)); }

# The same for a replug and the sweep period, which began when the master started.
stagger_replug() {
	local started plugged_ms
	read -r started <"/.rig/started.$a"
	plugged_ms=$(((${EPOCHREALTIME/./} - started) / 1000 + pulled_ms))
	pause_ms $((((2 * trial + 1) * period_ms / 10 - plugged_ms % period_ms + period_ms) % period_ms))
}

stand_by() {
	start "$@"
	wait_for 60 port_shows "$1" is_sm=1
	if [[ $kind == mesh ]]; then
		wait_for 60 says "$1" '^reason=the peer is master'
	else
		rig_poll=0.5 wait_for 60 prints STANDBY on "${1%:*}" sminfo -D 0 >/dev/null 2>&1
	fi
}

# run_time PORT...: prints the nanoseconds that their SMs have run.
run_time() {
	local port file used total=0
	for port; do
		for file in "/proc/${sm_pid[$port]}"/task/*/schedstat; do
			read -r used _ <"$file"
			((total += used))
		done
	done
	echo "$total"
}

# Prints that for both SMs, and the queries that both cards have answered.
spent() {
	local queries
	IFS=, read -ra queries </sys/module/ibwire/parameters/sma_queries
	echo "$(run_time "$a:1" "$b:1") $((queries[2 * pair] + queries[2 * pair + 1]))"
}

measure_paths() {
	local before rate seconds=2
	before=$(run_time "$a:1")
	rate=$(on "$b" sa-client rate $seconds)
	record path_cpu $((($(run_time "$a:1") - before) / (rate * seconds) / 1000))
}

measure_start() {
	before_case
	cable plug "$a:1" "$b:1"
	wait_for 10 port_is "$a:1" Init
	start "$a:1" 2
	wait_for 60 leads "$a:1" "$b:1"
	record_time start
	cp "/.rig/mark.$a" "/.rig/started.$a"
	stand_by "$b:1" 1
	measure_paths

	# Not RssAnon, which lags by up to 64 pages for each thread.
	[[ $(<"/proc/${sm_pid[$a:1]}/smaps_rollup") =~ Anonymous:\ *([0-9]+) ]]
	record memory "${BASH_REMATCH[1]}"
	local threads=("/proc/${sm_pid[$a:1]}"/task/*)
	record threads "${#threads[@]}"
}

measure_idle() {
	local cpu queries cpu_after queries_after
	read -r cpu queries <<<"$(spent)"
	pause_ms $((idle_seconds * 1000))
	read -r cpu_after queries_after <<<"$(spent)"
	record cpu $(((cpu_after - cpu) / idle_seconds / 1000))
	record queries "$(((queries_after - queries) * 10 / idle_seconds))e-1"
}

replug() {
	cable pull "$a:1"
	pause_ms $pulled_ms
	mark
	cable plug "$a:1" "$b:1"
}

# Both hosts have set their interfaces up as meshd would. The client is trying before the plug goes in.
measure_first_byte() {
	local client
	addresses
	each "$a $b" on sysctl -q net.ipv4.conf.ib0.ignore_routes_with_linkdown=1
	nsenter --net="/.rig/hosts/$b/net" --mount="/.rig/hosts/$b/mnt" rdma-byte serve &
	on "$a" timeout 60 rdma-byte send 10.0.0.2 >/dev/null
	stagger_replug
	cable pull "$a:1"
	pause_ms $pulled_ms
	on "$a" timeout 60 rdma-byte send 10.0.0.2 >/dev/null &
	client=$!
	pause_ms $pulled_ms
	mark
	cable plug "$a:1" "$b:1"
	wait "$client"
	record_time first_byte
	after_case
}

measure_recovery() {
	stagger_replug
	replug
	wait_for 60 either_leads
	record_time replug

	local master=$a standby=$b
	leads "$a:1" "$b:1" || master=$b standby=$a
	pause_ms 1000
	stagger
	# The client starts first, and asks when the ports name the survivor.
	{
		pause_ms 500
		mark
		kill -KILL "${sm_pid[$master:1]}"
		wait_for 120 leads "$standby:1" "$master:1"
		echo
	} | on "$standby" sa-client await
	record_time failover

	stand_by "$master:1" 0
	stagger
	sm_kill "$standby:1"
	replug
	wait_for 120 leads "$master:1" "$standby:1"
	record_time both
}

either_leads() { leads "$a:1" "$b:1" || leads "$b:1" "$a:1"; }

summarise() {
	sort -k 3g "$figures" | awk '
		{ value[$1, $2, ++count[$1, $2]] = $3 + 0 }
		function median(what, kind) { return value[what, kind, 3] }
		function cell(what, kind) {
			if (count[what, kind] != 5) missed++
			return median(what, kind) " (" value[what, kind, 1] "-" value[what, kind, 5] ")"
		}
		# The target is a ratio to that kind of OpenSM or, with no kind, a bound on the value.
		function row(title, what, kind, relation, target,   figure, met) {
			figure = kind ? median(what, "mesh") / median(what, kind) : median(what, "mesh")
			met = relation == "<=" ? figure <= target : figure >= target
			missed += !met
			printf "| %s | %s | %s | %s | %.3g%s | %s %s: %s |\n", title, cell(what, "stock"),
				cell(what, "tuned"), cell(what, "mesh"), figure, kind ? " x " kind : "", relation, target,
				met ? "met" : "MISSED"
		}
		END {
			print "| Median (range) of five | Stock OpenSM | Tuned OpenSM | mesh-sm | Result | Target |"
			print "| --- | --- | --- | --- | --- | --- |"
			row("Start to Active, ms", "start", "stock", "<=", 0.5)
			row("Replug to Active, ms", "replug", "tuned", "<=", 0.33)
			row("Master killed, then replug, to Active, ms", "both", "tuned", "<=", 0.1)
			row("Master killed on an Active link, to a working SA, ms", "failover", "tuned", "<=", 0.75)
			row("Replug to the first RDMA byte, ms", "first_byte", "tuned", "<=", 0.33)
			row("Run time of the SM for one PathRecord, us", "path_cpu", "tuned", "<=", 0.5)
			row("Private memory, KiB", "memory", "stock", "<=", 0.5)
			row("Threads", "threads", "", "<=", 2)
			row("Idle CPU of both ends, us a second", "cpu", "tuned", "<=", 1)
			row("Idle firmware queries to both cards, a second", "queries", "", "<=", 10)
			exit missed > 0
		}'
}

read -ra hosts <<<"$RIG_HOSTS"
use_pair() { pair=$1 a=${hosts[2 * $1]} b=${hosts[2 * $1 + 1]}; }

# What needs the CPU is done by one trial at a time.
for trial in 0 1 2 3 4; do
	(
		set -e
		kind=stock period_ms=10000 idle_seconds=20 rig_poll=0.005
		use_pair $((trial + 1))
		measure_start
		: >"/.rig/started.$trial"
		rig_poll=0.2
		wait_for 120 test -e /.rig/started.4
		measure_idle
		measure_first_byte
		measure_recovery
	) 2>>"$RIG_OUT/errors" &
	wait_for 120 test -e "/.rig/started.$trial"
done

for trial in 0 1 2 3 4; do
	for kind in tuned mesh; do
		(
			set -e
			period_ms=1000 rig_poll=0.005
			use_pair 0
			measure_start
			measure_idle
			measure_first_byte
			measure_recovery
		) 2>>"$RIG_OUT/errors"
	done
done
wait
grep -v ' Killed ' "$RIG_OUT/errors"
summarise
