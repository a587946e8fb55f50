# shellcheck shell=bash
# The Ansible examples, from a machine outside a triangle whose hosts cannot ssh to each other.
# lab: --systemd --with ansible --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

play() {
	ANSIBLE_PIPELINING=1 LC_ALL=C.UTF-8 ansible-playbook -i "$RIG_OUT/inventory" "examples/ansible/$1.yml" \
		-e "package=$PWD/build/dev/ibmesh.deb" -e "topology=$triangle" </dev/null 2>&1 | cat
	return "${PIPESTATUS[0]}"
}

set_up() {
	each "$RIG_HOSTS" remove_staged_copy
	each "$RIG_HOSTS" on rm /root/.ssh/id_ecdsa
	printf '%s\n' '[mesh]' a b c '[mesh:vars]' ansible_python_interpreter=/usr/bin/python3 >"$RIG_OUT/inventory"
	ring "$triangle"
	cable_as "$triangle"
}

case_twice() {
	require "the first run succeeds" play mesh
	mentions "and changes each host" '^'{a,b,c}' +: ok=5 +changed=4 '
	check "all answer" each "$RIG_HOSTS" pings_all
	require "the second run succeeds" play mesh
	mentions "and changes nothing" '^'{a,b,c}' +: ok=5 +changed=0 '
}

boot_id() { on "$1" cat /proc/sys/kernel/random/boot_id; }
has_rebooted() { [[ $(boot_id "$1" 2>/dev/null) =~ . && $(boot_id "$1") != "$2" ]]; }

# While one host reboots, the other two ping each other.
case_a_rolling_reboot() {
	local turn host boot player
	play reboot >"$RIG_OUT/reboot.log" &
	player=$!
	for turn in A:B:c B:C:a C:A:b; do
		host=${turn:0:1}
		boot=$(boot_id "$host")
		ping_start others "${turn:2:1}" "${turn:4}-ib" -i 0.05
		rig_poll=1 require "$host reboots" wait_for 600 has_rebooted "$host" "$boot"
		rig_poll=1 require "and is put back in use" wait_for 600 prints '"list": *\[\]' cat "$(host_root "$host")/var/lib/ibmesh/drains.json"
		check "the others' ping goes on" ping_stop others
		check "and has lost none of $ping_sent" test "$ping_lost" = 0
	done
	wait "$player" || fail "the playbook succeeds" "$(<"$RIG_OUT/reboot.log")"
}

case_no_reboot_cuts_the_mesh() {
	local boot
	boot=$(boot_id A)
	cable pull B:1
	check "the playbook stops" not play reboot
	mentions "and says why" 'without a, no working path is left from b to c'
	expect "the host is still up" "$boot" boot_id A
}

run_cases "$@"
