# shellcheck shell=bash
# The operator's tools, from cold ports to a mesh with faults. Each case builds on the one before.
# lab: --systemd --with ifupdown --with monitoring --with mpi --timeout 900
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

cables=$RIG_OUT/cables.yaml found=$RIG_OUT/found.yaml

set_up() { topology "$cables" 'a:1 b:2' 'b:1 c:2' 'c:1 a:2'; }

# finds STATUS 'HOST:CODE...' COMMAND...: a doctor's exit status, and all its errors and warnings.
finds() {
	check "doctor exits with $1" exits "$1" "${@:3}" --json
	local report=$output
	echo "$report" >>"$RIG_OUT/findings.json"
	expect "doctor finds: $2" "$2" json \
		'[.findings[] | select(.severity != "info") | "\(.host):\(.code)"] | sort | join(" ")' <<<"$report"
	output=$report
}

# drop HOST HOOK [MATCH]: gives the host a firewall, until it is told `nft flush ruleset`.
drop() { on "$1" nft "table inet lab { chain $2 { type filter hook $2 priority 0; ${3-} drop; }; }"; }

case_doctor_with_no_file() {
	cable_as "$cables"
	check "a machine with no card fails" exits 1 meshctl doctor
	mentions "it is told so" '^error: .*no InfiniBand card.*\[no-card\]$'
	finds 1 'a:no-sm a:no-sm' on A meshctl doctor
	mentions "the cause and the way out" 'ibw0/1 is stuck in Initializing' 'meshctl discover'
}

case_doctor_before_apply() {
	local wrong=$RIG_OUT/wrong.yaml stanza opensm counting count=0
	topology "$wrong" 'a:2 b:2' 'b:1 c:2' 'c:1 a:1'
	cable pull B:1
	cable plug B:1 C:2 1X SDR
	start_opensm B:1
	opensm=$!
	stanza=$(host_root C)/etc/network/interfaces.d/lab
	printf 'iface %s inet static\n\taddress 192.168.9.1/24\n' "$IB1" >"$stanza"
	on A ip address add 10.77.0.9/32 dev mgmt0
	wait_for 60 port_is C:2 Active
	port_counter B:1 link_downed 255
	while port_counter C:2 symbol_error $((++count)); do read -rt 0.2 <>/.rig/silence || true; done &
	counting=$!

	finds 1 'a:miswired a:not-as-planned a:subnet-overlap b:link-errors b:not-as-planned b:slow-link b:sm-port-held c:foreign-manager c:link-errors c:not-as-planned' \
		meshctl doctor "$wrong"
	mentions "each names its cause" 'the plugs in a:1 and a:2 have changed places' 'opensm \(process [0-9]+' \
		'1X SDR.*can do 4X EDR' 'link_downed is stuck' 'symbol_error grew' 'interfaces.d/lab' '10.77.0.9/32 on mgmt0'
	check "OpenSM's SA passes" on C /usr/local/libexec/ibmesh/sa-check "$(guid C:2)" "$(guid B:1)"

	kill "$opensm" "$counting"
	wait "$opensm" "$counting" || true
	rm "$stanza"
	on A ip address del 10.77.0.9/32 dev mgmt0
	port_counter B:1 link_downed 0
}

case_discover_and_apply() {
	cold_ports
	cable_as "$cables"
	meshctl discover A B C >"$found"
	require "apply takes the file" meshctl apply "$found"
	check "the mesh answers" pings A b-ib c-ib
	check "discover takes user@address, on a mesh host" on C meshctl discover C admin@192.0.2.12 A
	mentions "a running mesh keeps its numbers" '^  a: \{id: 1\}$' '^  b: \{id: 2, ssh: admin@192.0.2.12\}$' \
		'\{id: 1, endpoints: \[a:1, b:2\]\}' '\{id: 2, endpoints: \[a:2, c:1\]\}' '\{id: 3, endpoints: \[b:1, c:2\]\}'
}

case_doctor_on_a_healthy_mesh() {
	finds 0 '' meshctl doctor "$found"
	check "nothing went unchecked, and no prefix is shared" not has_line 'not-checked|shared-subnet-prefix' "$output"
	finds 0 '' on A setpriv --reuid admin --regid admin --clear-groups meshctl doctor --local
	mentions "it says what it could not check" 'without root it could not check'
}

case_rdma() {
	local pair
	for pair in AB BC CA; do check "rping works, $pair" rpings "${pair:0:1}" "${pair:1}"; done
}

case_metrics() {
	local exporter
	mkdir -p "$(host_root A)/var/lib/prometheus/node-exporter"
	on A ln -s /var/lib/elsewhere /var/lib/prometheus/node-exporter/ibmesh.prom.new
	spawn A prometheus-node-exporter --collector.disable-defaults --collector.textfile \
		--web.disable-exporter-metrics --web.listen-address 127.0.0.1:9100 2>/dev/null
	exporter=$!
	on A systemctl start ibmesh-metrics.timer
	check "node_exporter serves them" wait_for 60 prints '^ibmesh_link_state\{link="1",peer="b",state="up"\} 1$' \
		on A busybox wget -qO- http://127.0.0.1:9100/metrics
	mentions "rate, role, counters and age" 'ibmesh_link_rate_bytes_per_second.* 1.25e\+10$' \
		'ibmesh_sm_role.*role="(master|standby)"\} 1$' 'ibmesh_sm_failovers_total' 'ibmesh_link_detour.* 0$' \
		'^ibmesh_healthy 1$' 'ibmesh_port_errors_total.*symbol_error' 'node_textfile_mtime_seconds.*ibmesh.prom'
	kill "$exporter"
	on A systemctl stop ibmesh-metrics.timer
	check "a link in the folder was not followed" on A test ! -e /var/lib/elsewhere
	check "promtool takes them" promtool check metrics <"$(host_root A)/var/lib/prometheus/node-exporter/ibmesh.prom"
	check "the alert rules pass their tests" promtool test rules config/prometheus/*_test.yaml
}

# Prints the bytes that A has sent and received on its cable to C, and sent on its management network.
traffic() {
	on A cat /sys/class/infiniband/ibw0/ports/2/counters/port_{xmit,rcv}_data /sys/class/net/mgmt0/statistics/tx_bytes |
		{ read -r out && read -r in && read -r other && echo $((out * 4)) $((in * 4)) "$other"; }
}

case_mpi() {
	local before after size=$((256 * 1024)) rounds=4
	read -ra before < <(traffic)
	# shellcheck disable=SC2016
	require "a job runs with what env prints" on A timeout 120 bash -c 'eval "$(meshctl env mpi)" && "$@"' job \
		mpirun.openmpi --allow-run-as-root --host a,c NPopenmpi -p 0 -n $rounds -l $size -u $size -o /dev/null
	read -ra after < <(traffic)
	echo "  cable: $((after[0] - before[0])) bytes out, $((after[1] - before[1])) in; management: $((after[2] - before[2])) out"
	check "its bytes went out on the cable" test $((after[0] - before[0])) -ge $((size * rounds))
	check "and came back on it" test $((after[1] - before[1])) -ge $((size * rounds))
	check "and not by the management network" test $((after[2] - before[2])) -lt $size
}

case_doctor_on_blocked_transit() {
	drop B forward
	finds 0 'b:transit-blocked' meshctl doctor "$found"
	on B nft flush ruleset
}

case_doctor_on_drift_and_a_firewall() {
	on B sh -c "systemctl stop meshd && ip link set $IB1 mtu 2000 && echo datagram >/sys/class/net/$IB0/mode"
	drop C input "iifname $IB0"
	finds 1 'b:mode-mismatch b:mtu-mismatch b:not-as-planned c:firewall-blocks' meshctl doctor "$found"
	on C nft flush ruleset
	on B systemctl start meshd
	wait_for 60 on B meshctl status --local >/dev/null
	wait_for 60 on A meshctl status --local >/dev/null
}

case_one_machine_twice() {
	local twice=$RIG_OUT/twice.yaml
	sed 's/^  c: {id: 3/&, ssh: b/' "$found" >"$twice"
	check "apply refuses" exits 1 meshctl apply "$twice"
	mentions "and says why" '^error: c: is the same machine as b'
}

case_asked_over_the_mesh() {
	management down B
	check "through another host" meshctl status "$found"
	mentions "it says so" '^b: is unreachable .* asked over the mesh' 'is healthy: 3 of 3 links up\.$'
	check "and from one" prints 'asked over the mesh' on A meshctl status
	management up B
}

stop_subnet_managers() { on "$1" systemctl stop 'mesh-sm@*'; }

case_a_pulled_cable_and_no_subnet_manager() {
	cable pull A:1
	check "metrics show the detour" wait_for 30 prints '^ibmesh_link_detour\{link="1",peer="b"\} 1$' on A meshctl metrics
	meshctl graph "$found" >"$RIG_OUT/mesh.dot"
	expect "Graphviz reads the graph" 'a-b' gvpr 'E[color == "red"] { print(tail.name, "-", head.name) }' "$RIG_OUT/mesh.dot"
	each "$RIG_HOSTS" stop_subnet_managers
	management down C
	finds 1 'a:no-cable a:no-sm b:no-sm c:host-unreachable' meshctl doctor "$found"
	check "the SA check fails" exits 1 on A /usr/local/libexec/ibmesh/sa-check "$(guid A:2)" "$(guid C:1)"
}

run_cases "$@"
