# shellcheck shell=bash
# What `events`, `speed` and `drain` make of trouble, on a triangle whose link 1 is InfiniBand and
# whose others are Ethernet.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/living.sh
. "$RIG/guest/living.sh"

set_up() {
	ethernet plain B:1 C:{1,2} A:2
	ring "$file"
	mend_ring
	require "apply succeeds" meshctl apply "$file"
}

before_case() { calm_or_end await_calm; }

case_events() {
	local _ since=@$((EPOCHSECONDS + 1))
	sleep 2
	host_reboot C
	await_calm
	for _ in 1 2 3 4; do
		cable pull A:1
		wait_for 10 link_is A 1 no-carrier
		mend_ring
		await_calm
	done
	require "events succeeds" meshctl events --since "$since" "$file"
	echo "$output"
	mentions "with the reboot, and what it did" ' c +[0-9.]+ s +rebooted$' \
		'Z +'{2,3}' .* while c was down$' 'Z +1 +a:1 - b:2 .* lost its carrier, 4 times until '
	expect "and no more" 5 wc -l <<<"$output"

	host_crash C
	wait_for 10 link_is A 3 no-carrier
	check "a host that is off makes it fail" exits 1 meshctl events --since "$since" "$file"
	mentions "yet the rest is shown" 'events of one host are missing: c: ' 'Z +3 .* still +lost its carrier$'
	check "report succeeds all the same" sh -c "meshctl report $file >$RIG_OUT/report.html"
	host_boot C
	await_calm
	check "the crash is told" prints ' c .* booted, with no record of a shutdown' meshctl events "$file"
}

case_speed() {
	require "speed succeeds" sh -c "meshctl speed --json --seconds 1 $file >/run/speeds"
	expect "on every link, and by RDMA where there is any" '[4,2,2]' \
		json '[.links[] | [.results[] | select(.bits_per_second > 1e6)] | length]' /run/speeds
	on B tc qdisc add dev eth1 root tbf rate 8mbit burst 32k latency 100ms
	require "speed succeeds on a slow cable" meshctl speed --link 2 "$file"
	echo "$output"
	mentions "and finds its speed" '^2 +b +c +tcp +[78] Mb/s +25.0 Gb/s' '^link 2: tcp falls short'
	on B tc qdisc delete dev eth1 root
	check "an unknown link is refused" exits 2 meshctl speed --link 9 "$file"
}

listeners() { on B ss --no-header --listening --numeric --tcp 'sport = 7700'; }
sends() { pgrep -f 'iperf3 .*--client'; }

case_speed_is_interrupted() {
	local speed
	meshctl speed --link 1 --seconds 20 "$file" &>/dev/null &
	speed=$!
	require "a test begins" wait_for 30 sends
	check "it listens on the link's address only" prints ' 10\.77\.16\.2:7700 ' listeners
	kill $speed
	check "it ends with meshctl" wait_for 3 no_speed_test_runs

	meshctl speed --link 1 --seconds 5 "$file" &>/dev/null &
	speed=$!
	require "a test begins" wait_for 30 sends
	management down A && management down B
	check "and ends without a connection" wait_for 25 no_speed_test_runs
	management up A && management up B
	kill $speed 2>/dev/null || true
}

case_missing_tools() {
	local tool
	for tool in iperf3 ib_write_bw; do mv "$(host_root B)/usr/bin/$tool"{,.away}; done
	check "speed fails" exits 1 meshctl speed --seconds 1 "$file"
	mentions "names each package, and measures the rest" 'error: b: .* package iperf3' \
		'warning: b: .* package perftest' '^3 +c +a +tcp'
	for tool in iperf3 ib_write_bw; do mv "$(host_root B)/usr/bin/$tool"{.away,}; done
}

case_drain_needs_its_detour() {
	on C nft 'table ip wall { chain on { type filter hook forward priority 0; policy drop; }; }'
	check "no traffic is sent into a firewall" exits 1 meshctl drain --file "$file" --link 1
	on C nft flush ruleset
	require "drain succeeds" meshctl drain --file "$file" --link 1
	cable pull B:1
	check "the drained cable serves when the detour's far leg fails" wait_for 10 pings A -W1 b-ib
	check "and is then not said to be free" exits 1 meshctl drain --file "$file" --link 1
	mend_ring
	check "it is left again" wait_for 30 leaves_by A B eth2
	require "undrain succeeds" meshctl undrain --file "$file" --link 1
}

case_last_detour() {
	check "each link has a spare path" prints '^ibmesh_link_spare_paths\{link="1",peer="b"\} 1$' on A meshctl metrics
	cable pull B:1
	wait_for 10 link_is B 2 no-carrier
	check "until another fails" prints '^ibmesh_link_spare_paths\{link="1",peer="b"\} 0$' on A meshctl metrics
	check "speed names the link that is down" exits 1 meshctl speed --link 2 "$file"
	mend_ring
}

run_cases "$@"
