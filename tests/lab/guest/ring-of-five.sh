# shellcheck shell=bash
# Sets up examples/ring.yaml with no BIRD installed, and then a ring of five of its hosts.
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

file=$RIG_OUT/ring.yaml

bring_up_the_example() {
	require "no host has BIRD" not on A sh -c 'command -v bird || exit 1'
	cable_as examples/ring.yaml
	require "the example is applied" meshctl apply examples/ring.yaml
	check "every host answers at once" each "$RIG_HOSTS" pings_all
}

# The long way from A to B then crosses a cable with a far smaller MTU.
recable_without_f() {
	RIG_HOSTS='A B C D E'
	ring "$file"
	sed -i 's/\[c:1, d:2\]/{endpoints: &, mode: datagram, mtu: 2044}/' "$file"
	cable pull E:1
	cable pull F:1
	cable plug E:1 A:2
	require "the ring is closed without f" meshctl apply --remove f "$file"
	check "every host answers at once" each "$RIG_HOSTS" pings_all
	shows_no_loss "$file"
	host_crash F
}

set_up() {
	bring_up_the_example
	recable_without_f
	each "A C" add_default_route
}

all_shortest() {
	local pair
	for pair in AB AC BD CE DA EB; do
		leaves_by "${pair:0:1}" "${pair:1}" "$IB0" && leaves_by "${pair:1}" "${pair:0:1}" "$IB1" || return
	done
}

long_way() { leaves_by A B "$IB1" && leaves_by B A "$IB0" && leaves_by E B "$IB1" && leaves_by C A "$IB0"; }

# A cable that has failed in one case after another is held back ever longer, unless its ends forget.
settled() { forget_flaps "A B" && wait_for 60 all_shortest; }

before_case() { calm_or_end settled; }
after_case() { mend_ring; }
