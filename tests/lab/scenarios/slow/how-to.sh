# shellcheck shell=bash
# The commands of docs/how-to.md, read from that page, on a triangle that grows into a ring. The
# cases build on one another.
# lab: --systemd --hosts 4 --timeout 1800
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

# follow_manual HEADING [LINES]: all its commands, or those that sed would pick by LINES.
# With $host, they run there.
follow_manual() {
	local commands
	commands=$(sed -nE "/^## $1/,/^## /s/^  +(meshctl|systemctl|cp) /\\1 /p" docs/how-to.md | sed -n "${2-}p" |
		sed 's/node1/a/; s/node2/b/; s/node3/c/; s/node4/d/')
	require "the manual has commands for: $1" test "$commands"
	require "they succeed" ${host:+on "$host"} env --chdir "$RIG_OUT" sh -exc "$commands"
}

keeps_its_numbers() {
	check "all hosts answer" each "$RIG_HOSTS" pings_all
	check "the mesh is healthy" wait_for 60 meshctl status "$triangle"
	expect "no address has changed" "$(<"$RIG_OUT/names")" names
}

names() { on A getent hosts | grep -e -ib | sort; }

set_up() {
	each "$RIG_HOSTS" remove_staged_copy
	require "the package is installed" each "$RIG_HOSTS" on dpkg --install "$PWD/build/dev/ibmesh.deb"
	each "$RIG_HOSTS" note_state
}

case_setting_up() {
	cable plug A:1 B:2 && cable plug B:1 C:2 && cable plug C:1 A:2
	sleep 1
	follow_manual 'Setting up$'
	mentions "and end well" 'The mesh answers'
}

case_checking_the_speed() {
	follow_manual 'Checking the speed'
	echo "$output" >"$RIG_OUT/speed.txt"
	expect "each link has four figures" 12 grep -cE '^[123] .* [MG]b/s' <<<"$output"
}

case_replacing_a_cable() {
	local ends
	read -ra ends < <(meshctl plan --json "$triangle" | json '.links[1].endpoints | map(.host + ":" + .port) | join(" ") | ascii_upcase')
	ping_start round "${ends[0]%:*}" "$(mesh_address "${ends[1]%:*}")" -i 0.05
	follow_manual 'Replacing a cable' 1,2
	cable pull "${ends[0]}"
	sleep 12
	cable plug "${ends[@]}"
	require "the link is up again" wait_for 60 meshctl status "$triangle"
	follow_manual 'Replacing a cable' '3,$'
	ping_stop round
	check "the ping between its ends loses none of $ping_sent" test "$ping_lost" = 0
}

case_last_night() {
	follow_manual 'Finding out'
	echo "$output" >"$RIG_OUT/events.txt"
	mentions "and find the pulled cable" 'Z +2 .* 1[0-9] s +lost its carrier$'
	check "also on the page" grep -q 'lost its carrier' "$RIG_OUT/mesh.html"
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
	rm -r "$root"/{etc/ibmesh/*.yaml,var/lib/ibmesh} "$root"/etc/systemd/system/*.wants/*mesh*
	sed -i '/BEGIN/,/END/d' "$root/etc/hosts"
	boot_with_new_card B
	follow_manual 'Replacing a dead host'
	keeps_its_numbers
}

case_patch_day() {
	ping_start steady A c-ib -i 0.05
	follow_manual 'Patch day' 1,2
	host_reboot B
	follow_manual 'Patch day' '3,$'
	ping_stop steady
	check "a's ping to c loses none of $ping_sent" test "$ping_lost" = 0
}

case_upgrading() {
	ping_start steady A c-ib -i 0.05
	require "a package is installed over the running one" on B dpkg --install "$PWD/build/dev/ibmesh.deb"
	keeps_its_numbers
	ping_stop steady
	check "a's ping to c loses none of $ping_sent" test "$ping_lost" = 0
}

case_renaming_a_host() {
	echo '# The rack by the window.' >>"$triangle"
	echo "$(host_address D) store" >>/etc/hosts
	follow_manual 'Renaming a host'
	expect "it has its old address" 10.77.0.4 sed 's/ .*//' <<<"$(on A getent hosts store-ib)"
	check "the file has kept its comment" grep -q 'by the window' "$triangle"
}

case_renumbering() {
	echo 'host_network: 10.88.0.0/24' >>"$triangle"
	follow_manual Renumbering
	check "the new addresses answer" prints 10.88.0.4 on A ping -c 1 store-ib
}

case_leaving() {
	follow_manual 'Leaving ibmesh'
	check "each host is as it began" each "$RIG_HOSTS" state_is_as_noted
}

case_with_no_ssh() {
	local host
	sed -i 's/\bstore\b/d/' "$triangle"
	for host in C A; do follow_manual 'Setting up with no ssh' 1; done
	for host in D B; do follow_manual 'Setting up with no ssh' 3,4; done
	host=A follow_manual 'Setting up with no ssh' 2
	mentions "and end well" 'the mesh is healthy: 4 of 4'
	each "$RIG_HOSTS" on meshctl destroy --local
	check "destroy has disabled the unit" not on B systemctl is-enabled ibmesh-apply
	check "the package is removed" each "$RIG_HOSTS" on dpkg --purge ibmesh
}

run_cases "$@"
