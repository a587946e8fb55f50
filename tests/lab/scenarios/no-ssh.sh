# shellcheck shell=bash
# A ring of four whose hosts have no ssh between them, with Ethernet as its last cable. The cases build on
# one another.
# lab: --systemd --hosts 4 --timeout 900
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

set_up() {
	ethernet plain D:1 A:2
	mend_ring
	each "$RIG_HOSTS" on rm /root/.ssh/id_ecdsa
	ring "$triangle" 'names: false'
	each "$RIG_HOSTS" on sh -c 'mount --bind /etc/hosts /etc/hosts && mount -o remount,bind,ro /etc/hosts'
}

is_healthy_from() { wait_for 60 on "$1" meshctl status --local >/dev/null || on "$1" meshctl status --local; }
links_from() { on "$1" meshctl status --local --json | json '[.links[] | "\(.state) \(.mtu) \(.traffic)"] | join(", ")'; }

# By the unit on the last host, as cloud-init would.
case_each_host_by_itself() {
	require "apply succeeds on the first host" on D meshctl apply --local "$triangle"
	mentions "and says what it has assumed" 'link 1, 2, 3 .* mode: connected and mtu: 65520' 'link 4 .* mtu: 9000'
	require "and on two at once" each 'A C' on meshctl apply --local "$triangle"
	cp "$triangle" "$(host_root B)/etc/ibmesh/topology.yaml"
	on B systemctl --quiet enable ibmesh-apply
	host_reboot B
	require "a boot applies the file" on B systemctl is-active ibmesh-apply
	require "the mesh is healthy" is_healthy_from A
	expect "one host shows every link" 'up 65520 direct, up 65520 direct, up 65520 direct, up 9000 direct' links_from A
	expect "a host with no Ethernet knows the smallest MTU" 9000 on B cat /sys/class/net/mesh0/mtu
	check "full packets cross two hosts" pings A -s65000 10.77.0.3
	check "/etc/hosts is left alone" not grep ibmesh "$(host_root B)/etc/hosts"
	check "plan needs no file" prints '4 hosts' on C meshctl plan
}

case_a_far_cable_fails() {
	spawn B meshctl events --local --follow --since now --json >"$RIG_OUT/events" 2>&1
	local follower=$!
	sleep 2
	cable pull B:1
	sleep 2
	expect "a host at neither end sees it" 'up 65520 direct, down null via a, up 65520 direct, up 9000 direct' links_from A
	check "and is not content" exits 1 on A meshctl status --local
	check "it is not safe to reboot" exits 1 on A meshctl drain --local --dry-run
	mentions "and it says why" 'without a, no working path is left from b to c'
	check "the graph shows it" prints 'link 2: down' on D meshctl graph --local
	check "and so does the page" prints 'b:1 gets no answer from c:2' on D meshctl report --local
	mend_ring
	require "the mesh is healthy again" is_healthy_from A
	sleep 2
	kill $follower
	expect "events has told its start and its end" $'2 true\n2 false' json '"\(.link) \(.seconds == null)"' "$RIG_OUT/events"
}

case_drains() {
	require "a host has drained itself before" on A sh -c 'meshctl drain --local && meshctl undrain --local'
	check "it is safe to reboot" on A meshctl drain --local --dry-run
	check "which has changed nothing" omits drained on A meshctl status --local
	flow_start AC 4
	require "a host drains itself" on B meshctl drain --local
	check "the others go round it" leaves_by A C eth2
	check "and show it" prints '^b: it has been drained' on D meshctl status --local
	check "the opposite host may not follow" exits 1 on D meshctl drain --local
	check "also when that is asked over ssh" exits 1 meshctl drain --file "$triangle" --dry-run d
	check "nor may one drain another" exits 2 on D meshctl drain --local b
	require "it undrains itself" on B meshctl undrain --local
	check "the flow goes on" flow_stop AC
	check "and has lost none of $flow_sent" test "$flow_lost" = 0
}

case_speed() {
	check "both ends run it" each 'A B' on meshctl speed --local --link 1 --seconds 1
	mentions "and each tells what it sent" '^1 +a +b +tcp ' '^1 +b +a +tcp ' '^1 +a +b +rdma ' '^1 +b +a +rdma '
}

logins_are() { (($(on "$1" journalctl --unit ssh | grep -c Accepted) == $2)); }

# The lab's own machine may still log in. A dead host's cables would hold up each trial for seconds.
case_watch() {
	local watcher
	stream_start 5000 A B 10.77.0.2 1000
	meshctl status --watch --json "$triangle" >"$RIG_OUT/watch" &
	watcher=$!
	require "it shows the stream's 8 Mb/s, above the trials that go both ways" wait_for 30 json --exit-status --slurp \
		'any(.links[0].bits_per_second // [0, 0] | .[0] - .[1] | . > 7e6 and . < 10e6)' "$RIG_OUT/watch"
	meshctl events --follow --since now "$triangle" >"$RIG_OUT/follow" 2>&1 &
	watcher+=" $!"
	require "events has logged in" wait_for 30 logins_are D 4
	sleep 3
	host_crash C
	local before
	before=$(grep -c '"healthy"' "$RIG_OUT/watch")
	sleep 8
	check "a dead host does not slow it" test $(($(grep -c '"healthy"' "$RIG_OUT/watch") - before)) -ge 7
	expect "nor is the mesh still called healthy" false json --slurp 'last.healthy' "$RIG_OUT/watch"
	check "events has told of its cables" grep 'c:2' "$RIG_OUT/follow"
	check "which are shown as down" wait_for 60 grep -q '"state": "down"' "$RIG_OUT/watch"
	# shellcheck disable=SC2086
	kill $watcher
	stream_stop 5000 >/dev/null
	check "after the one login of drain, the two have made three" logins_are A 4
}

run_cases "$@"
