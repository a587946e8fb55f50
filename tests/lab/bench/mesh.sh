# shellcheck shell=bash
# A triangle: what harmless events do to a packet each millisecond, and the cost of apply and meshd.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/outage.sh
. "$RIG/guest/outage.sh"

triangle=$RIG_OUT/triangle.yaml

set_up() {
	ring "$triangle"
	cable_as "$triangle"
}

# Each case begins with the mesh applied, whatever the last one left.
before_case() { report A >/dev/null || require "apply succeeds" meshctl apply "$triangle"; }

case_plugged_back() {
	local _ gaps=() lost=()
	for _ in "${trials[@]}"; do
		fresh_meshd "A B"
		cable pull A:1
		wait_for 60 leaves_by A B "$IB1"
		around AB mend_and_wait
		gaps+=("$flow_gap_ms") lost+=("$flow_lost")
	done
	figure "Cable plugged back" ms "${gaps[@]}"
	figure "Cable plugged back" lost "${lost[@]}"
}

# losses WHAT COMMAND...
losses() {
	local _ lost=()
	for _ in "${trials[@]}"; do
		flow_start AB
		require "$1" "${@:2}"
		await_calm
		sleep 0.5
		flow_stop AB
		lost+=("$flow_lost")
	done
	figure "$1" lost "${lost[@]}"
}

case_restarts() {
	losses "meshd restarted" on A systemctl restart meshd
	losses "The SM at one end restarted" on A systemctl restart "mesh-sm@$(guid A:1)"
	losses "The SM at the other end restarted" on B systemctl restart "mesh-sm@$(guid B:2)"
	losses "apply repeated" meshctl apply "$triangle"
}

case_stopped() {
	local _ gaps=()
	await_calm
	each "$RIG_HOSTS" on systemctl stop meshd
	for _ in "${trials[@]}"; do
		around AB cable pull A:1
		gaps+=("$flow_gap_ms")
		mend_ring
		wait_for 60 leaves_by A B "$IB0"
		wait_for 60 leaves_by B A "$IB1"
	done
	figure "Cable pulled, with meshd stopped" ms "${gaps[@]}"
	each "$RIG_HOSTS" on systemctl start meshd
	await_calm
}

case_apply() {
	local _ times=()
	for _ in "${trials[@]}"; do
		require "destroy succeeds" meshctl destroy "$triangle"
		cold_ports
		cable_as "$triangle"
		timed meshctl apply "$triangle"
		times+=("$elapsed_ms")
	done
	figure "apply on 3 hosts, from cold" ms "${times[@]}"
}

# of_meshd FILE: prints that file of its /proc folder on A.
of_meshd() { on A cat "/proc/$(on A systemctl show --value --property MainPID meshd)/$1"; }
cpu_us() { echo $(($(of_meshd schedstat | cut -d' ' -f1) / 1000)); }

# cost WHAT: of restoring all of A's routes, then of idling.
cost() {
	local routes before start
	routes=$(on A ip route show table all protocol 77 | wc -l)
	figure "$1: routes" routes "$routes"
	before=$(cpu_us)
	on A ip route flush table all protocol 77
	wait_for 60 prints "^$routes$" eval 'on A ip route show table all protocol 77 | wc -l' >/dev/null
	figure "$1: CPU to put them all back" ms $((($(cpu_us) - before) / 1000))
	start=${EPOCHREALTIME/./} before=$(cpu_us)
	sleep 10
	figure "$1: idle CPU" ms/s $((($(cpu_us) - before) * 1000 / (${EPOCHREALTIME/./} - start)))
	figure "$1: private memory" KiB "$(of_meshd status | awk '/^RssAnon/ { print $2 }')"
}

case_idle() { cost "Triangle"; }

# line_of HOSTS: prints a topology. A is second in the line, and all beyond B are imaginary.
line_of() {
	local i
	printf '%s\n' links: '  - [a:1, b:2]' '  - [b:1, h4:2]' '  - [c:1, a:2]'
	for ((i = 5; i <= $1; i++)); do echo "  - [h$((i - 1)):1, h$i:2]"; done
}

case_large_plans() {
	local hosts line=$RIG_OUT/line.yaml
	for hosts in 25 250; do
		line_of $hosts >"$line"
		require "destroy succeeds" on A meshctl destroy --local
		on A meshctl apply --local --timeout 5 "$line" &>"$RIG_OUT/line.log" || true
		require "meshd follows the plan" wait_for 60 on A ip route get "10.77.0.$hosts"
		wait_for 60 link_is A 1 steady
		cost "Line of $hosts"
	done
}

run_cases "$@"
