# shellcheck shell=bash
# Each case stages a fault on a triangle, runs the command that ibmesh prints for it, and sees it gone.
# tests/advice/followed.txt says where each other piece of advice is followed.
# lab: --systemd --with docker=C --timeout 2500
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

renamed=$RIG_OUT/renamed.yaml

set_up() {
	ring "$triangle"
	ring "$renamed" 'suffix: -other'
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
}

after_case() { check "the mesh is healthy again" wait_for 60 on A meshctl status; }

case_no_plan() {
	on C meshctl destroy --local &>/dev/null
	cure A 'holds no plan'
}

case_another_topology() {
	meshctl apply --limit b "$renamed" &>/dev/null
	cure A 'holds another topology'
}

case_a_commit_cut_short() {
	meshctl apply --limit b "$renamed" &>/dev/null
	check "the agent dies" exits 1 on B strace -f -o /dev/null -e trace=rename \
		-e inject=rename:signal=KILL:when=4 meshctl apply --local "$triangle"
	cure A 'has not taken up its plan'
}

case_holds_left_behind() {
	topology "$RIG_OUT/line.yaml" 'a:1 b:2' 'b:1 c:2'
	setsid meshctl apply "$RIG_OUT/line.yaml" &>/dev/null &
	disown
	wait_for 60 prints '"held":true' report A >/dev/null
	# An agent that is merely hung up on ends its holds.
	kill -STOP -- "-$!"
	on A pkill -KILL meshctl
	kill -KILL -- "-$!"
	wait_for 60 each "$RIG_HOSTS" is_unlocked
	cure A 'keeping traffic off'
}

case_drift() {
	on B sh -ec "systemctl stop meshd; ip link set $IB1 mtu 2000"
	cure A 'has MTU 2000'
	on B sh -ec "systemctl stop meshd; echo datagram >/sys/class/net/$IB0/mode"
	cure A 'is in datagram mode'
}

case_lost_at_reboot() {
	on B systemctl disable --quiet meshd
	cure A 'is not enabled'
	rm "$(host_root B)/var/lib/ibmesh/sm/$(guid B:1).env"
	cure A 'the next boot needs it'
	on B systemctl enable --quiet opensm
	cure B 'starts at the next boot' 1
}

case_a_stopped_sm() {
	on B systemctl stop "mesh-sm@$(guid B:1)"
	cure B 'no mesh-sm runs' 1
}

case_a_stopped_meshd() {
	on B systemctl stop meshd
	check "a drain is refused" exits 1 on A meshctl drain c
	follow B 'meshd is not running'
}

# These mend nothing, and must only work.
case_places_to_look() {
	local command
	for command in 'ip r'{oute,ule} 'journalctl -u '{meshd,ibmesh-bird,"mesh-sm@$(guid A:1)"} \
		'systemctl '{status,reload}' meshd'; do
		check "$command works" on A sh -c "$command"
	done
	check "BIRD's unit is known, though stopped" exits 3 on A systemctl status ibmesh-bird
}

case_guests_that_are_not_forwarded() {
	ring "$RIG_OUT/guests.yaml" 'hosts: {a: {}, b: {networks: [10.10.2.0/24]}, c: {}}'
	on B sh -ec 'ip link add br0 up type dummy; ip address add 10.10.2.1/24 dev br0'
	meshctl apply "$RIG_OUT/guests.yaml" &>/dev/null
	cure B 'guests there cannot reach'
	on B sh -ec 'ip link delete br0; rm /etc/sysctl.d/90-forward.conf; sysctl -q net.ipv4.ip_forward=0'
	require "apply succeeds" meshctl apply "$triangle"
}

case_a_disabled_port() {
	on B ibportstate -C "$(hca B)" -P 1 -D 0 1 disable >/dev/null
	cure B 'has been disabled'
}

case_error_counters() {
	port_counter B:1 link_downed 255
	cure B 'counts errors'
}

case_a_tunnel() {
	add_default_route B
	on B ip -batch - <<-END
		route add default dev leak0 table 52
		route add throw 192.0.2.0/24 table 52
		rule add priority 5270 to 10.0.0.0/8 lookup 52
	END
	cure B 'traffic out of leak0'
	on B sh -ec 'ip rule delete priority 5270; ip link delete leak0'
}

# mend_chain HOOK REGEX: B drops the mesh's TCP there, until the printed rules go first in its chain.
mend_chain() {
	on B nft "table ip lab { chain c { type filter hook $1 priority 0; ip daddr 10.77.0.0/16 ip protocol tcp drop; }; }"
	advice_for "$2"
	on B nft list table ip lab | sed "/type filter/a ${advice//; /\\n}" >"$RIG_OUT/rules"
	require "nft takes the rules" on B sh -ec "nft flush ruleset; nft --file $RIG_OUT/rules"
	is_gone "$2"
	on B nft flush ruleset
}

case_nftables() { mend_chain input 'its firewall stops' && mend_chain forward 'does not forward'; }

# OpenSM numbers the second cable in its own way.
let_opensm_in() {
	on B systemctl stop "mesh-sm@$(guid B:1)"
	on C systemctl stop "mesh-sm@$(guid C:2)"
	port_reset B:1 && port_reset C:2
	on B systemctl start "opensm@$(guid B:1)"
	wait_for 60 port_is C:2 Active
}

case_another_subnet_manager() {
	let_opensm_in
	cure B 'as its subnet manager' 2
	cure A 'no subnet manager answers|no mesh-sm runs'
	let_opensm_in
	cure A 'as its subnet manager' 1
	cure A 'keeps its old LIDs'
}

case_a_typo_in_the_hosts_copy() {
	echo 'routeing: bird' >>"$(host_root A)/etc/ibmesh/topology.yaml"
	check "apply is refused" exits 2 on A meshctl apply
	follow A '^To go back'
	check "the copy is sound again" on A meshctl plan /etc/ibmesh/topology.yaml
}

case_a_report_that_cannot_be_read() {
	on B sh -ec 'systemctl stop meshd; mkdir /run/ibmesh; echo "{" >/run/ibmesh/report.json'
	check "status fails" exits 1 on A meshctl status
	follow B "meshd's report is damaged"
}

case_a_host_that_was_away() {
	topology "$RIG_OUT/pair.yaml" 'a:1 b:2'
	management down C
	check "it is removed in its absence" meshctl apply "$RIG_OUT/pair.yaml" --remove c
	management up C
	follow C 'keeps its set-up'
	check "nothing of the mesh is left there" omits '10\.77\.|mesh' snapshot C
	require "it joins again" meshctl apply "$triangle"
}

# answering TEXT: the person's answer to what ssh asks in the next command that is followed.
answering() {
	printf '#!/bin/sh\necho %s\n' "$1" | install /dev/stdin "$RIG_OUT/answer"
	export SSH_ASKPASS=$RIG_OUT/answer SSH_ASKPASS_REQUIRE=force
}

case_ssh() {
	on B sh -ec 'rm /home/admin/.ssh/authorized_keys; echo admin:lab | chpasswd --crypt-method SHA256'
	check "the key is refused" exits 1 on A meshctl discover admin@b
	answering lab
	follow A 'refused the key'
	: >"$(host_root A)/etc/ssh/ssh_known_hosts"
	check "the host key is unknown" exits 1 on A meshctl discover admin@b
	answering yes
	follow A 'host key is unknown'
	check "then both are in place" on A meshctl discover a admin@b
	cp {"$(host_root B)","$(host_root A)"}/etc/ssh/ssh_known_hosts
}

case_docker() {
	modprobe -a bridge br_netfilter nft_compat nft_chain_nat xt_addrtype xt_conntrack xt_MASQUERADE
	require "Docker starts" on C systemctl enable --now docker
	advice_for 'does not forward' 1
	cure C 'does not forward' 1
	printf '[Service]\nExecStartPost=%s\n' "${advice//; /$'\n'ExecStartPost=}" |
		install -D -m 644 /dev/stdin "$(host_root C)/etc/systemd/system/docker.service.d/override.conf"
	host_reboot C
	check "after a reboot, Docker still drops by default" prints '^-P FORWARD DROP' on C iptables -S
	await_calm
	detour_carries_tcp A B
}

run_cases "$@"
