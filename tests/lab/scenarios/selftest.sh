# shellcheck shell=bash disable=SC2016
# The lab is as strict as its README says, and its instruments measure.
# lab: --timeout 240
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

dropped() { prints "^$1 .* drop_$2=" ports; }
sysfs() { on "${1%:*}" cat "/sys/class/infiniband/$(hca "${1%:*}")/ports/${1#*:}/$2"; }

# mad PORT DLID QPN PKEY_INDEX: sends one PMA Get.
# set_port PORT [OFFSET=HEX]...: patches the local PortInfo, and fails if the SMA refuses.
raw_mad() { on "${2%:*}" raw-mad "$1" "$(hca "${2%:*}")" "${2#*:}" "${@:3}"; }
mad() { raw_mad send "$@"; }
set_port() { raw_mad set "$@"; }
refused() { exits $((0x1c)) set_port "$@"; }
lids=16=00010001 arm=32=03 activate=32=04

decoded() { capture show | decode-mads; }

# Sets $sm to OpenSM's id.
link_up() {
	cable plug A:1 B:1
	start_opensm A:1 --sweep 1 --qos
	sm=$!
	disown
	require "IPoIB works" wait_for 30 reaches A 10.0.0.2
}

set_up() {
	ipoib_up A:1 10.0.0.1/30
	ipoib_up B:1 10.0.0.2/30
}

before_case() { cold_ports; }

case_hosts() {
	check "a host sees only its own HCA" prints '^ibw1$' on B sh -c 'echo $(ls /sys/class/infiniband)'
	on A sh -c 'echo private | tee -a /etc/hosts /run/x /var/lib/x' >/dev/null
	check "files are private to a host" not on B grep -qs private /etc/hosts /run/x /var/lib/x
}

case_connected_mode() {
	echo C >/sys/module/ibwire/parameters/enhanced_ipoib # applies to new interfaces
	for host in B C; do
		on $host ip link add link ib1 name child type ipoib
	done
	check "an address has the RC flag" prints '^80:' on B cat /sys/class/net/child/address
	check "and the mode can be set" on B ip link set child type ipoib mode connected
	check "enhanced IPoIB has no flag" prints '^00:' on C cat /sys/class/net/child/address
	check "and refuses the mode" not on C ip link set child type ipoib mode connected
}

case_port_states() {
	check "a port cannot be armed while Down" refused A:1 $lids $arm
	cable plug A:1 B:1
	check "plugging gives Init" wait_for 2 port_is B:1 Init
	check "a port takes one cable" not cable plug A:1 C:1
	for bad in "plug A:2 A:2" "plug A:9 C:1" "plug Z:1 C:1" "pull C:1" "pull A" "loss A:1 101" "x"; do
		# shellcheck disable=SC2086
		check "bad command: $bad" not cable $bad
	done
	check "directed routes work in Init" prints "$(guid B:1)" on A smpquery -D nodeinfo 0,1
	check "Init to Active is refused" refused A:1 $lids $activate
	check "writing back Init is refused" refused A:1 $lids 32=02
	check "writing back LinkUp is refused" refused A:1 $lids 33=52
	check "arming without a LID is refused" refused A:1 $arm
	check "a multicast LID is refused" refused A:1 16=c0000001
	check "MTU 0 is refused" refused A:1 $lids 36=00
	check "a refused Set changes nothing" prints '^A:1 Init lid=0 ' ports
	check "Init to Armed" set_port A:1 $lids $arm
	mad A:1 2 1 0
	check "an Armed port sends no data" dropped A:1 tx_state
	check "Armed to Active" set_port A:1 $activate
	check "Active to Active is refused" refused A:1 $activate
	mad A:1 2 1 0
	check "a port in Init takes no data" dropped B:1 rx_state
	set_port B:1 16=00020001 $arm
	mad A:1 3 1 0
	check "data makes an Armed port Active" port_is B:1 Active
	check "a wrong DLID is dropped" dropped B:1 dlid
	mad A:1 2 1 5
	check "a wrong P_Key is dropped" dropped B:1 pkey
	set_port B:1 0=0000000000000007 34=80
	check "a wrong M_Key gets no answer" not on A smpquery -t 100 nodeinfo 2
	check "the right M_Key does" on A smpquery -y 7 nodeinfo 2
	port_reset B:1
	check "a reset forgets the LID" wait_for 2 prints '^B:1 Init lid=0 ' ports
	set_port A:1 33=30
	check "disabling takes both ends Down" port_is B:1 Down
	set_port A:1 33=20
	check "enabling brings them back" wait_for 2 port_is B:1 Init
}

case_traffic() {
	link_up
	mad A:1 "$(sysfs B:1 lid)" 0x48 0 # QP1's Q_Key, sent to IPoIB's QP
	check "a wrong Q_Key is dropped" dropped B:1 qkey
	check "fragments and floods arrive" prints ' 0% packet loss' on A ping -q -f -c 300 -s 20000 10.0.0.2
	check "rdma_cm resolves a route" prints 'dlid=1 ' on B rdma-resolve 10.0.0.1
	check "SMInfo reaches the SM" prints MASTER on B sminfo
	check "RMPP tables arrive" prints "$(guid B:1)" on B saquery NR
	capture all
	on B sh -c 'echo renamed >/sys/class/infiniband/ibw1/node_desc'
	check "a new description is seen" wait_for 5 prints renamed on A saquery NR
	check "and was announced by trap 144" prints ' B:1 .* delivered SMP Trap.* Trap=0x90 ' decoded
	capture off
	port_counter B:1 symbol_error 70000
	check "counters saturate" prints '^65535$' sysfs B:1 counters/symbol_error
	on A perfquery -R "$(sysfs B:1 lid)" 1 >/dev/null
	check "counters can be cleared" prints '^0$' sysfs B:1 counters/symbol_error
	kill -9 "$sm"
	cable loss A:1 100
	check "a lossy cable drops packets" not reaches A 10.0.0.2
	cable loss A:1 0
	set_port B:1 36=20
	check "packets above the MTU are dropped" not on A ping -c 1 -W 1 -s 1000 10.0.0.2
	check "smaller ones are not" wait_for 5 reaches A 10.0.0.2
	cable pull A:1
	cable plug A:1 B:1 1X FDR
	check "a cable has a rate" prints '1X FDR' sysfs B:1 rate
}

case_instruments() {
	local receiver
	link_up
	stream_start 7000 A B 10.0.0.2 512
	ping_start quiet A 10.0.0.2
	ping_start lossy A 10.0.0.2
	ping_stop quiet
	check "a sound cable loses no ping" test "$ping_lost" = 0 -a "$ping_sent" -gt 0
	cable loss A:1 100
	sleep 1
	cable loss A:1 0
	ping_stop lossy
	check "a silent second is measured" test "$ping_lost" -gt 0 -a "$ping_gap_ms" -ge 900
	check "a stream outlives it" stream_stop 7000

	spawn B tcp-stream receive 7000 2>/run/received
	receiver=$!
	wait_for 30 on A bash -c 'head -c 131072 /bin/bash >/dev/tcp/10.0.0.2/7000' 2>/dev/null
	check "other bytes are noticed" not wait "$receiver"
	check "as such" grep 'not as sent' /run/received

	note_state A
	check "a snapshot is steady" state_is_as_noted A
	on A ip rule add from 10.9.9.9 table 9
	check "and shows a change" not state_is_as_noted A
	kill -9 "$sm"
}

case_verbs() {
	local fault sm
	quirks power_on_lesser=A
	cold_ports
	cable plug A:1 A:2
	spawn A mesh-sm --guid "$(guid A:1)" 2>/dev/null
	sm=$!
	wait_for 30 port_is A:2 Active
	expect "a sound write arrives" 'success; written' on A rdma-write none
	for fault in lid gid pkey mtu; do
		expect "a wrong $fault gets no answer" 'transport retry counter exceeded; untouched' on A rdma-write $fault
	done
	expect "a wrong local key is refused" 'local protection error; untouched' on A rdma-write lkey
	for fault in rkey range access; do
		expect "a wrong $fault is refused" 'remote access error; untouched' on A rdma-write $fault
	done
	cable pull A:1
	expect "a pulled cable gets no answer" 'transport retry counter exceeded; untouched' on A rdma-write none
	kill "$sm"
	quirks power_on_lesser=
	cold_ports
}

case_checks() {
	cat >/run/failing.sh <<-'SCRIPT'
		. "$RIG/guest/check.sh"
		case_check() { check one false; echo went on; }
		case_command() { false; echo unreached; }
		case_expect() { expect two this echo that; }
		case_missing() { check three not no-such-program; }
		case_sound() { check four true; }
		run_cases
	SCRIPT
	check "a scenario can fail" exits 1 bash /run/failing.sh
	mentions "each kind of failure counts" '^1 passed, 4 failed$' '^went on$' 'failing.sh:3: false'
	check "a failed command ends its case" not has_line unreached "$output"
}

case_unloading() {
	link_up
	check "the module unloads while in use" rmmod ibwire
}

run_cases "$@"
