# shellcheck shell=bash
# Each stored file is empty on A, cut short on B, garbled on C and missing on D: under each command,
# and at boot. The ring runs BIRD and has displaced an address, so every kind of file is there.
# lab: --systemd --hosts 4 --with bird2 --timeout 3000
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

file=$RIG_OUT/ring.yaml
declare -A harm=([A]=empty [B]=cut [C]=garbled [D]=missing)

# shellcheck disable=SC2086 # a pattern
spoil_on() { spoil "${harm[$1]}" "$(host_root "$1")"$2; }
hold_own_address() { on "$1" ip address add "$(mesh_address "$1")/32" dev lo; }

set_up() {
	ring "$file" 'routing: bird'
	cable_as "$file"
	each "$RIG_HOSTS" hold_own_address
	require "apply succeeds" meshctl apply --take-over "$file"
}

before_case() { await_calm; }

# None may crash, or take the file for a usage error. Those that judge the mesh may find it at fault.
commands_work() {
	# shellcheck disable=SC2016
	on "$1" sh -c 'for command in "status --local" "doctor --local"; do
			meshctl $command >/dev/null; [ $? -le 1 ] || exit
		done
		for command in metrics "env mpi" wait "destroy --local --dry-run"; do
			meshctl $command >/dev/null || exit
		done'
}

# shellcheck disable=SC2086 # a pattern
contents() { cat /.rig/hosts/?/root$1; }

survives() {
	local sound
	sound=$(contents "$1")
	each "$RIG_HOSTS" spoil_on "$1"
	check "each host's own commands work" each "$RIG_HOSTS" commands_work
	check "so does graph" on A meshctl graph
	check "and discover" on B meshctl discover a b c d
	check "and a dry run" on D meshctl apply --dry-run
	require "apply succeeds" on A meshctl apply
	check "and mends it" omits 'lost|damaged|missing' meshctl doctor "$file"
	[[ $1 == *ledger* ]] || expect "exactly" "$sound" contents "$1"
	each "$RIG_HOSTS" host_shutdown
	each "$RIG_HOSTS" spoil_on "$1"
	each "$RIG_HOSTS" host_boot
	check "the mesh comes up with it" wait_for 90 each "$RIG_HOSTS" pings_all
	require "apply succeeds again" meshctl apply "$file"
}

case_plan() { survives /var/lib/ibmesh/plan.json; }
case_spare_plan() { survives /var/lib/ibmesh/plan.spare.json; }
case_ledger() { survives /var/lib/ibmesh/ledger.json; }
case_sm_options() { survives '/var/lib/ibmesh/sm/*'; }
case_topology() { survives /etc/ibmesh/topology.yaml; }

# destroy is all that needs this one.
case_take_over_record() {
	each "$RIG_HOSTS" spoil_on /var/lib/ibmesh/taken-over.json
	check "each host's own commands work" each "$RIG_HOSTS" commands_work
	reboot_all
	check "status says what was lost" prints '^c: its record of the take-over is damaged' on A meshctl status
	follow A '^c: its record'
	check "that mends it" omits damaged meshctl status "$file"
	require "destroy succeeds" meshctl destroy "$file"
}

run_cases "$@"
