# shellcheck shell=bash
# The usual tools accept the SA from both ends of the cable, and a flood does it no harm.
# lab: --hosts 10 --timeout 230
# shellcheck source=tests/lab/guest/sm.sh
. "$RIG/guest/sm.sh"

# Each case has the master, with LID 1, on $a.
pair() { two_sms "$a:1" "$b:1" --lid 1 --peer-lid 2; }

# osmtest_passes HOST FLOW...
osmtest_passes() {
	local flow
	for flow in "${@:2}"; do
		check "osmtest -f $flow passes on $1" prints 'TEST .* PASS' \
			on "$1" osmtest -g "$(guid "$1:1")" -i "/run/$1.inventory" -f "$flow"
	done
}

# records HOST COUNT QUERY...: saquery succeeds, and prints that many records.
records() {
	check "saquery ${*:3} on $1" on "$1" saquery "${@:3}"
	local line count=0
	while IFS= read -r line; do
		[[ $line != [A-Za-z]*' dump:' ]] || ((++count))
	done <<<"$output"
	((count == $2)) || fail "saquery ${*:3} on $1 gives $2 records" "$output"
}

queries_work_on() {
	check "ClassPortInfo" prints 'Class version\.*2' on "$1" saquery CPI
	records "$1" 2 NR
	mentions "NodeRecords hold the descriptions" 'NodeDescription\.*ibwire HCA'
	records "$1" 1 NR 2
	records "$1" 2 PIR
	records "$1" 2 -s
	records "$1" 2 SL2VL
	records "$1" 8 VLAR
	records "$1" 2 LR
	records "$1" 2 SMIR
	records "$1" 2 GIR
	records "$1" 4 PR
	records "$1" 1 -p --src-to-dst 1:2
	mentions "the path is the link's" 'mtu\.*0x85' 'rate\.*0x90' 'pkt_life\.*0x90' 'dlid\.*2'
	records "$1" 1 MCMR --mgid ff12:401b:ffff::ffff:ffff
	check "groups" prints 'ff12:401b:ffff::ffff:ffff' on "$1" saquery -g
	check "members" prints 'PortGid\.*fe80::21b:' on "$1" saquery --smkey 1 -m
	check "P_Keys" prints '0xffff' on "$1" saquery --smkey 1 PKTR
	check "P_Keys need the key" not on "$1" saquery PKTR
	local empty
	for empty in SR IIR SWIR LFTR MFTR; do
		records "$1" 0 "$empty"
	done
}

diagnostics_work_on() {
	local own
	own=$(guid "$1:1")
	check "sminfo" prints "sm lid 1 .* priority 15 state 3 SMINFO_MASTER" on "$1" sminfo
	check "sminfo of the standby" prints "priority 14 state 2 SMINFO_STANDBY" on "$1" sminfo 2
	check "sminfo by directed route" prints "sm guid ${own/#0x0/0x}," on "$1" sminfo -D 0
	check "ibstat" prints 'SM lid: 1' on "$1" ibstat
	check "iblinkinfo" prints 'Active/ *LinkUp' on "$1" iblinkinfo
	check "ibnetdiscover" on "$1" ibnetdiscover
	mentions "it finds both ports" '# lid 1 lmc 0' '# lid 2 lmc 0'
	check "perfquery, by GUID" prints 'Lid 2 port 1' on "$1" perfquery -G "$(guid "$b:1")" 1
	expect "awkward requests" 'grh=1 sl=3' on "$1" sa-client awkward
}

# The flow "a" is inventory validation, services, events and multicast.
case_osmtest_beside_the_standby() {
	pair
	osmtest_passes "$b" c a q
}

case_osmtest_beside_the_master() {
	pair
	osmtest_passes "$a" c a q
}

case_saquery() {
	pair
	addresses
	require "both hosts have joined" sa_works
	queries_work_on "$a"
	queries_work_on "$b"
}

case_diagnostics() {
	pair
	diagnostics_work_on "$a"
	diagnostics_work_on "$b"
}

# reported HOST TRAP ISSUER COMMAND...: a subscriber on the host hears of what the command does.
reported() {
	local log=/.rig/watch.$1.$2
	spawn "$1" sa-client watch "$2" >"$log" 2>&1
	local watcher=$!
	wait_for 30 test -s "$log"
	"${@:4}"
	wait "$watcher" || true
	check "trap $2 is reported" prints "^method=0x6 trap=$2 issuer=$3$" cat "$log"
}

replug() { cable pull "$a:1" && cable plug "$a:1" "$b:1"; }
describe() { on "$1" sh -c "echo '$2' >/sys/class/infiniband/$(hca "$1")/node_desc"; }

case_reports() {
	pair
	reported "$b" 66 1 addresses
	reported "$a" 144 2 describe "$b" renamed
	check "the new description is served" wait_for 20 prints renamed on "$a" saquery NR 2
	reported "$a" 64 1 replug
}

private_kib() { awk '/^Anonymous/ { print $2 }' "/proc/${sm_pid[$1]}/smaps_rollup"; }

case_flood() {
	pair
	expect "each table stops at its limit" 'groups=1023 services=256 subscriptions=64' \
		on "$b" sa-client flood 1100
	records "$b" 256 SR
	on "$b" sa-client storm 1
	local before lines
	before=$(private_kib "$a:1")
	lines=$(wc -l <"$RIG_OUT/$a:1.log")
	on "$b" sa-client storm 5
	check "memory does not grow" test "$(private_kib "$a:1")" -le $((before + 128))
	check "the log does not grow" test "$(wc -l <"$RIG_OUT/$a:1.log")" -le $((lines + 10))
	check "the standby never lost its master" says "$b:1" '^failovers=0$'
	check "the master is as it was" wait_for 20 settled "$a:1" "$b:1"
}

run_cases_on_pairs "$@"
