# shellcheck shell=bash
# For scenarios that bound what a failure costs the user's traffic. Includes traffic.sh.
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

# shellcheck disable=SC2034 # for the scenarios
readonly clean_failure_ms=150 sickness_ms=10000

# flows_start PAIRS [MS], where PAIRS is such as "AB BD". Five milliseconds leave the CPU to the hosts.
flows_start() {
	local pair
	for pair in $1; do require "traffic flows on $pair" flow_start "$pair" "${2-5}"; done
}

# flows_paused_at_most MS PAIRS
flows_paused_at_most() {
	local pair
	for pair in $2; do
		check "traffic on $pair resumes" flow_stop "$pair"
		echo "  $pair paused for $flow_gap_ms ms"
		check "which is within $1 ms" test "$flow_gap_ms" -le "$1"
	done
}

# flows_lost_nothing PAIRS
flows_lost_nothing() {
	local pair
	for pair in $1; do
		check "traffic on $pair goes on" flow_stop "$pair"
		expect "and loses none of $flow_sent packets" 0 echo "$flow_lost"
	done
}

# fails_over PAIRS COMMAND...: the command causes a clean failure. The flows go on until the far end
# of a pulled cable has seen its carrier go too.
fails_over() {
	flows_start "$1"
	"${@:2}"
	sleep 1.2
	flows_paused_at_most $clean_failure_ms "$1"
}

# tcp_outlives FROM TO COMMAND...: a stream that the command stops goes on in good time.
tcp_outlives() {
	require "a stream opens" stream_start 5000 "$1" "$2" "$(mesh_address "$2")" 500
	"${@:3}"
	require "the stream is whole" stream_stop 5000
	echo "  the stream from $1 to $2 paused for ${output##*=} ms"
	check "which is within $sickness_ms ms" test "${output##*=}" -le $sickness_ms
}

# carries_large FROM TO
carries_large() { on "$1" ping -n -q -c 1 -W 0.3 -s 8000 "$(mesh_address "$2")" >/dev/null; }

# large_packets_return FROM TO: they are lost now, and arrive in good time.
large_packets_return() {
	check "large packets from $1 to $2 are lost at first" not carries_large "$1" "$2"
	check "and soon arrive" wait_for $((sickness_ms / 1000)) carries_large "$1" "$2"
}

# drop_large PORT, drop_forwarded HOST [MATCH], drop_nothing HOST
drop_large() { swallow "$1" 'meta length > 1500'; }
drop_forwarded() { on "$1" nft "table ip lab { chain onward { type filter hook forward priority 0; ${2-} drop; }; }"; }
drop_nothing() { on "$1" nft flush ruleset; }

# fill_disk HOST, free_disk HOST: its /var/lib/ibmesh has no room for another byte. meshd's own
# mounts are made when it starts.
fill_disk() {
	on "$1" sh -ec 'cd /var/lib; cp -a ibmesh ibmesh.whole
		mount -t tmpfs -o size=256k full ibmesh; cp -a ibmesh.whole/. ibmesh; rm -r ibmesh.whole
		systemctl restart meshd; ! cat /dev/zero 2>/dev/null >ibmesh/filler'
}
free_disk() { on "$1" sh -ec 'umount /var/lib/ibmesh; systemctl restart meshd'; }

# start_edit FILE MTU: begins to apply that MTU for the link [b:1, c:2], and returns once A and B hold
# the plan. $! is then apply's id and that of its process group.
start_edit() {
	sed -Ei "s/- \[b:1, c:2\]/- {endpoints: [b:1, c:2]}/; /\[b:1, c:2\]/s/(, mtu: [0-9]+)?\}/, mtu: $2}/" "$1"
	env --default-signal=INT setsid meshctl apply "$1" &>>"$RIG_OUT/edit.log" &
	wait_for 120 plan_has A "\"mtu\": $2" && wait_for 120 plan_has B "\"mtu\": $2" && kill -0 $!
}

# interrupt_edit FILE MTU: the same, and then Ctrl-C.
interrupt_edit() { start_edit "$@" && kill -INT -- "-$!" && not wait $!; }

# finish_edit FILE: once the cables are mended.
finish_edit() {
	mend_ring
	require "the mesh is calm" await_calm
	require "no host is still committing" wait_for 60 each "$RIG_HOSTS" is_unlocked
	require "another apply finishes the edit" meshctl apply "$1"
}

# shows_no_loss FILE: keeps what status says in $output.
shows_no_loss() {
	check "status finds the mesh healthy" meshctl status "$1"
	! has_line '^[0-9]+ .* (0\.[0-9]*[1-9][0-9]*|[1-9][0-9.]*)% ' "$output" || fail "LOSS is not zero" "$output"
	mentions "with a figure for loss" '^1 .* 0(\.0)?% '
}
