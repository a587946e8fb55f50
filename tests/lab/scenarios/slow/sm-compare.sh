# shellcheck shell=bash
# The same cold cards, brought up by OpenSM and by mesh-sm: every Set, and the ports' final state.
# lab: --hosts 2 --timeout 300
# shellcheck source=tests/lab/guest/sm.sh
. "$RIG/guest/sm.sh"

# Each value that a port was given for each field, once. The order of its states is kept,
# without repeats.
sets_made() {
	capture show | decode-mads | awk '/ Set\(/ {
		print $2, $7
		for (i = 9; i <= NF; i++) {
			if ($i ~ /^State=[1-4]/) { if (states[$2] !~ substr($i, 7) "$") states[$2] = states[$2] substr($i, 7) }
			else if ($i !~ /^(CapMask|State)=/) print $2, $7, $i
		}
	} END { for (port in states) print port, "states", states[port] }' | sort -u
}

final_state() {
	local host query
	for host in A B; do
		for query in portinfo pkeys sl2vl vlarb guidinfo; do
			on $host smpquery -D $query 0 1 | sed "s/^/$host $query /"
		done
	done
}

# bring_up sm_start|opensm_start: prints what that SM did.
bring_up() {
	cold_ports
	cable plug A:1 B:1
	wait_for 20 port_is A:1 Init
	[[ ! ${speeds_of_b-} ]] || on B ibportstate -C "$(hca B)" -P 1 -D 0 1 speed "$speeds_of_b" >/dev/null
	capture sets
	"$1" A:1
	wait_for 60 leads A:1 B:1
	sleep 1
	capture off
	sets_made
	final_state
	sm_kill A:1
}

# differ_only_in LINE...: < is OpenSM's, and > is mesh-sm's.
differ_only_in() {
	bring_up opensm_start >"$RIG_OUT/opensm"
	bring_up sm_start >"$RIG_OUT/mesh-sm"
	check "Sets were seen" grep 'B:1 states .*34' "$RIG_OUT/mesh-sm"
	expect "the differences are those listed" "$(printf '%s\n' "$@" | sort)" differences
}

differences() { diff "$RIG_OUT"/{opensm,mesh-sm} | grep '^[<>]' | sort; }

case_like_cards() { differ_only_in; }

# Both take the link down for a new MTU or VLs. mesh-sm does it once, from its own port, whose answer
# cannot be lost with the link.
once_from_own_port=('> A:1 states 134' '> B:1 states 34')

# OpenSM does it at each port that changes, and loses the far one's answer. Its next step then writes
# back what it had read before, with a LID of 0, which the card refuses. A later sweep sets it right.
stale_values() { printf "< $1 Set(PortInfo) %s\n" LID=0 Overruns=0 PhyErrors=0 Timeout=0 "${@:2}"; }

case_unlike_cards() {
	quirks power_on_lesser=B
	differ_only_in
	quirks power_on_lesser=A
	differ_only_in "${once_from_own_port[@]}" '< A:1 states 34' '< B:1 states 13434' "$(stale_values B:1 MTU=5 VLs=3)"
	quirks power_on_lesser=
}

case_a_small_mtu_at_power_on() {
	quirks power_on_mtu=256
	differ_only_in "${once_from_own_port[@]}" '< '{A,B}':1 states 13434' "$(stale_values A:1 MTU=1 && stale_values B:1 MTU=1)"
	quirks power_on_mtu=4096
}

# OpenSM turns every speed on again. mesh-sm keeps what the owner chose, perhaps for a poor cable.
case_a_port_that_is_held_back() {
	speeds_of_b=1
	differ_only_in '< B:1 Set(PortInfo) Speeds='{7,0xf} \
		'< B portinfo LinkSpeedEnabled:................2.5 Gbps or 5.0 Gbps or 10.0 Gbps' \
		'> B portinfo LinkSpeedEnabled:................2.5 Gbps'
}

run_cases "$@"
