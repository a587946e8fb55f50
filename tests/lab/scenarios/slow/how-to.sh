# shellcheck shell=bash
# The commands of docs/how-to.md, read from that page, on a triangle that grows into a ring. The
# cases build on one another.
# lab: --systemd --hosts 4 --with bird2 --timeout 1500
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

# follow_manual HEADING
follow_manual() {
	local commands
	commands=$(sed -n "/^## $1/,/^## /s/^  *meshctl/meshctl/p" docs/how-to.md)
	require "the manual has commands for: $1" test "$commands"
	require "they succeed" env --chdir "$RIG_OUT" sh -exc "${commands//node4/d}"
}

keeps_its_numbers() {
	check "all hosts answer" each "$RIG_HOSTS" pings_all
	check "the mesh is healthy" wait_for 60 meshctl status "$triangle"
	expect "no address has changed" "$(<"$RIG_OUT/names")" names
}

names() { on A getent hosts | grep -e -ib | sort; }

set_up() {
	topology "$triangle" 'a:1 b:2' 'b:1 c:2' 'c:1 a:2'
	cable_as "$triangle"
	each "$RIG_HOSTS" note_state
	require "apply succeeds" meshctl apply "$triangle"
}

case_adding_a_host() {
	cable pull C:1
	cable plug C:1 D:2 && cable plug D:1 A:2
	wait_for 20 leaves_by A C "$IB0" && wait_for 20 leaves_by C A "$IB1"
	ping_start steady A c-ib -i 0.05
	follow_manual 'Adding a host'
	ping_stop steady
	check "a's ping to c loses none of $ping_sent" test "$ping_lost" = 0
	check "all hosts answer" each "$RIG_HOSTS" pings_all
	names >"$RIG_OUT/names"
}

boot_with_new_card() { replace_card "$1" && reload_driver "$1" && host_boot "$1"; }

case_replacing_a_card() {
	host_shutdown B
	cable pull B:1 && cable pull B:2
	cable plug B:1 A:1 && cable plug B:2 C:2
	boot_with_new_card B
	follow_manual 'Replacing a card'
	keeps_its_numbers
}

case_doctors_advice_on_a_new_card() {
	host_shutdown D
	boot_with_new_card D
	cure A 'was replaced'
	sed -i "s/c:1/c:$(guid C:1)/" "$triangle"
	require "a port is named by its GUID" meshctl apply "$triangle"
	host_shutdown C
	boot_with_new_card C
	cure A 'is gone, and'
	cp "$(host_root A)/etc/ibmesh/topology.yaml" "$triangle"
	keeps_its_numbers
}

case_replacing_a_dead_host() {
	local root
	root=$(host_root B)
	host_crash B
	check "the others go on" wait_for 60 pings A c-ib d-ib
	rm -r "$root"/{etc,var/lib}/ibmesh "$root"/etc/systemd/system/*.wants/*mesh*
	sed -i '/BEGIN/,/END/d' "$root/etc/hosts"
	boot_with_new_card B
	follow_manual 'Replacing a dead host'
	keeps_its_numbers
}

case_leaving() {
	follow_manual 'Leaving ibmesh'
	check "each host is as it began" each "$RIG_HOSTS" state_is_as_noted
}

run_cases "$@"
