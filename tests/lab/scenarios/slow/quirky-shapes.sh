# shellcheck shell=bash
# Pairs and a line come up on cards with every quirk. The triangle is in apply.sh.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/shapes.sh
. "$RIG/guest/shapes.sh"

set_up() { note_beginning; }

case_quirky_pair() {
	shape quirky 1=datagram/4092 'a:1 c:1'
	take_down
}

case_quirky_pair_on_two_cables() {
	shape quirky '' 'a:1 b:1' 'a:2 b:2'
	take_down
}

case_quirky_line() {
	shape quirky 2=datagram/4092 'a:1 b:2' 'b:1 c:2'
	check "the smaller MTU passes whole through the middle" pings A -Mdo -s4064 c-ib
	take_down
}

run_cases "$@"
