# shellcheck shell=bash
# mesh-sm and OpenSM share a cable, whichever starts first, and the link never drops for it.
# $a has the lower GUID, and so wins a tie.
# lab: --hosts 12 --timeout 200 --param sm_change_event=0 --param power_on_mtu=256
# shellcheck source=tests/lab/guest/sm.sh
. "$RIG/guest/sm.sh"

opensm_is() { prints "SMINFO_$2" on "${1%:*}" sminfo -D 0 >/dev/null; }

# first_sm FUNCTION PORT PEER [OPTION]...: brings the link up under that kind of SM.
first_sm() {
	cable plug "$2" "$3"
	"$1" "$2" "${@:4}"
	wait_for 60 leads "$2" "$3"
	addresses
	require "the first SM serves" sa_works
	downs=$(times_down "$2") # Either SM bounces a cold link to change its MTU.
}

# The second argument of each is the port with OpenSM.
mesh_sm_leads() {
	require "mesh-sm is master" wait_for 40 leads "$1" "$2"
	check "OpenSM stands by" wait_for 40 opensm_is "$2" STANDBY
	check "mesh-sm's SA serves" sa_works
	check "mesh-sm is still master" says "$1" '^role=master'
	expect "the link never dropped" "$downs" times_down "$1"
}

opensm_leads() {
	require "OpenSM is master" wait_for 40 leads "$2" "$1"
	check "mesh-sm stands by" wait_for 20 says "$1" '^reason=the peer is master'
	check "OpenSM's SA serves" sa_works
	check "OpenSM is still master" opensm_is "$2" MASTER
	expect "the link never dropped" "$downs" times_down "$1"
}

case_opensm_at_0_first_then_handover_both_ways() {
	first_sm opensm_start "$a:1" "$b:1"
	sm_start "$b:1"
	mesh_sm_leads "$b:1" "$a:1"
	check "the handover counts" says "$b:1" '^failovers=1$'
	sm_end "$b:1" TERM
	# Left to itself, OpenSM would wait for 50 s.
	check "on stopping, mesh-sm hands back" wait_for 25 leads "$a:1" "$b:1"
	check "OpenSM's SA serves again" sa_works
	expect "the link never dropped" "$downs" times_down "$a:1"
}

case_opensm_at_0_second() {
	first_sm sm_start "$b:1" "$a:1"
	opensm_start "$a:1"
	mesh_sm_leads "$b:1" "$a:1"
	sm_end "$b:1" HUP || true
	sm_start "$b:1"
	require "a restart resumes" wait_for 20 says "$b:1" '^reason=the link is Active'
	check "and is no failover" says "$b:1" '^failovers=0$'
	cable pull "$a:1"
	cable plug "$a:1" "$b:1"
	check "a replug does not wait for OpenSM" wait_for 20 leads "$b:1" "$a:1"
}

case_opensm_at_15_first_then_killed() {
	first_sm opensm_start "$b:1" "$a:1" --priority 15
	sm_start "$a:1"
	opensm_leads "$a:1" "$b:1"
	sm_kill "$b:1"
	check "mesh-sm takes over" wait_for 20 leads "$a:1" "$b:1"
	check "its SA serves" sa_works
	expect "the link never dropped" "$downs" times_down "$a:1"
}

case_opensm_at_15_second_wins_the_tie() {
	first_sm sm_start "$b:1" "$a:1"
	opensm_start "$a:1" --priority 15
	opensm_leads "$b:1" "$a:1"
}

case_opensm_at_15_second_loses_the_tie() {
	first_sm sm_start "$a:1" "$b:1"
	opensm_start "$b:1" --priority 15
	mesh_sm_leads "$a:1" "$b:1"
	sm_kill "$a:1"
	cable pull "$a:1"
	cable plug "$a:1" "$b:1"
	sm_start "$a:1"
	check "a new mesh-sm defers to the idle OpenSM only briefly" wait_for 25 leads "$a:1" "$b:1"
}

# OpenSM ignores an SM with another key, and becomes a second master.
case_opensm_with_another_key() {
	first_sm sm_start "$a:1" "$b:1" --sm-key 7
	opensm_start "$b:1"
	opensm_leads "$a:1" "$b:1"
	check "the cause is named" says "$a:1" 'another SM_Key'
}

case_opensm_on_the_same_port() {
	first_sm opensm_start "$a:1" "$b:1"
	local opensm=${sm_pid[$a:1]}
	sm_start "$a:1"
	require "the holder is named" wait_for 20 says "$a:1" '^reason=another subnet manager holds'
	check "and the kernel's log is spared" omits 'already in use' dmesg
	kill -KILL "$opensm"
	check "mesh-sm resumes its link" wait_for 20 says "$a:1" '^reason=the link is Active'
	check "its SA serves" sa_works
	check "IPv6 works, though the kernels hold OpenSM's groups" wait_for 20 ipv6_works
	expect "the link never dropped" "$downs" times_down "$a:1"
}

run_cases_on_pairs "$@"
