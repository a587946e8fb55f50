# shellcheck shell=bash
# The Ansible example installs the package on a pair of hosts and applies a file, and then has
# nothing to change.
# lab: --systemd --with ansible --hosts 2 --memory 2048 --timeout 2400
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

play() {
	on A env ANSIBLE_PIPELINING=1 LC_ALL=C.UTF-8 ansible-playbook -i "$RIG_OUT/inventory" "$PWD/examples/ansible/mesh.yml" \
		-e "package=$PWD/build/dev/ibmesh.deb" -e "topology=$RIG_OUT/pair.yaml" </dev/null 2>&1 | cat
	return "${PIPESTATUS[0]}"
}

case_twice() {
	each "$RIG_HOSTS" remove_staged_copy
	printf '%s\n' '[mesh]' a b '[mesh:vars]' ansible_python_interpreter=/usr/bin/python3 >"$RIG_OUT/inventory"
	topology "$RIG_OUT/pair.yaml" 'a:1 b:1'
	cable_as "$RIG_OUT/pair.yaml"
	require "the first run succeeds" play
	mentions "and changes both hosts" '^a +: ok=4 +changed=4 ' '^b +: ok=2 +changed=2 '
	check "b answers" pings A b-ib
	require "the second run succeeds" play
	mentions "and changes nothing" '^a +: ok=4 +changed=0 ' '^b +: ok=2 +changed=0 '
}

run_cases "$@"
