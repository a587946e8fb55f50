# shellcheck shell=bash
# mesh-sm@.service under real systemd, with all of its sandbox.
# lab: --systemd --hosts 2 --ports 1 --timeout 200
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

unit() { echo "mesh-sm@$(guid "$1:1")"; }
says() { prints "$2" on "$1" cat "/run/mesh-sm/$(guid "$1:1")/status"; }
shows() { prints "$1" ports; }

options() {
	mkdir -p "$(host_root "$1")/var/lib/ibmesh/sm"
	echo "MESH_SM_OPTIONS=${*:2}" >"$(host_root "$1")/var/lib/ibmesh/sm/$(guid "$1:1").env"
}

case_start() {
	options A --lid 3 --peer-lid 4 --subnet-prefix 0xfe80000000000000
	require "it is ready with no cable" on A systemctl enable --now "$(unit A)"
	cable plug A:1 B:1
	require "the link comes up as planned" wait_for 30 shows '^B:1 Active lid=4 sm_lid=3 '
	require "it starts with no options" on B systemctl start "$(unit B)"
	check "the standby says so" wait_for 30 says B '^role=standby$'
	check "systemd has the status" on A systemctl show "$(unit A)" \
		--property StatusText,WatchdogTimestampMonotonic,CapabilityBoundingSet
	mentions "the status and a heartbeat" '^StatusText=master: the link is Active$' \
		'^WatchdogTimestampMonotonic=[1-9]' '^CapabilityBoundingSet=$'
	expect "anyone may read the file" 644 on A stat -c %a "/run/mesh-sm/$(guid A:1)/status"
	check "it is well confined" on A systemd-analyze security --threshold=30 "$(unit A)"
}

case_restart_and_renumber() {
	options A --lid 5 --peer-lid 6
	# An emulated restart may outlast the standby's patience.
	on B systemctl kill --signal=STOP "$(unit B)"
	require "it restarts" on A systemctl restart "$(unit A)"
	check "the link keeps its LIDs" wait_for 30 says A '^reason=.*keeps LIDs 3 and 4'
	on B systemctl kill --signal=CONT "$(unit B)"
	on A systemctl kill --signal=USR1 "$(unit A)"
	check "SIGUSR1 renumbers" wait_for 30 shows '^B:1 Active lid=6 sm_lid=5 '
	on B systemctl kill --signal=KILL "$(unit B)"
	check "a killed SM is restarted" wait_for 30 prints '^NRestarts=1' on B systemctl show "$(unit B)"
}

case_host_crash() {
	host_crash A
	host_boot A
	check "the link returns" wait_for 30 shows '^A:1 Active '
	check "with one master" wait_for 30 one_master
}

one_master() {
	if says A '^role=master$'; then says B '^role=standby$'; else says B '^role=master$' && says A '^role=standby$'; fi
}

case_absent_card() {
	require "it is ready with no card" on A systemctl start mesh-sm@0x0002c90300a00361
	check "and says what it waits for" wait_for 30 prints '^StatusText=.*no port has GUID' \
		on A systemctl show mesh-sm@0x0002c90300a00361
}

# logs HOST PRIORITY PATTERN: its SM has logged such a line, with exactly that priority.
logs() { prints "$3" on "$1" journalctl --unit "$(unit "$1")" --priority "$2..$2" --output cat; }

case_verbose() {
	check "no MAD is logged unasked" not logs A debug PortInfo
	on A sh -ec 'mkdir /run/systemd/system/mesh-sm@.service.d && cd /run/systemd/system/mesh-sm@.service.d
		printf "[Service]\nEnvironment=EXTRA_OPTIONS=--verbose\n" >override.conf
		systemctl daemon-reload && systemctl restart "mesh-sm@*"'
	check "a drop-in has each MAD logged" wait_for 30 logs A debug 'Get PortInfo.* of the far port: success .state Active'
	check "a role is news" wait_for 30 logs A info '^info: (master|standby): '
	cable pull A:1
	check "a pulled cable is a warning" wait_for 30 logs A warning '^warning: discovering: the link is down$'
}

run_cases "$@"
