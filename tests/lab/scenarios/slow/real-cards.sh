# shellcheck shell=bash
# A triangle of ports that behave as the drivers of real ones do.
# lab: --systemd --with ethtool --timeout 1200
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

after_case() {
	each "$RIG_HOSTS" on meshctl destroy --local --force &>/dev/null
	quirks ethernet_{training,filter}_ms=0 thunderbolt_arrival_ms=0 mtu_resets_link=0 never_segments=0
}

setting_of() { on "${1%:*}" ip -details -json link show "$(netdev "$1")" | json ".[0].$2"; }

# shellcheck disable=SC2016
too_large_at() { on "$1" awk '/^Ip: [0-9]/ { print $19 }' /proc/net/snmp; }

# detour_is_slow FILE: from the JSON of speed.
detour_is_slow() { json --exit-status '.paths[] | select(.shortfall)' "$1"; }

# As rdma-core's udev rules do at boot, which may be after the daemons have started.
case_devices_are_renamed() {
	ring "$found"
	mend_ring
	apply_found
	on A rdma dev set "$(hca A)" name ibp3s0
	check "the mesh is healthy" meshctl status "$found"
	on A systemctl restart meshd 'mesh-sm@*'
	check "also once the daemons have restarted" is_healthy
	check "and apply changes nothing" prints 'Nothing was changed' meshctl apply "$found"
	on A rdma dev set ibp3s0 name "$(hca A)"
}

case_thunderbolt_sends_unsegmented() {
	ethernet thunderbolt {A,B,C}:{1,2}
	mend_ring
	discover_ring
	apply_found
	expect "auto is the most that it carries" 65520 setting_of A:1 mtu
	sed -i '1i mtu: 9000' "$found"
	apply_found
	require "speed succeeds" sh -c "meshctl speed --json --seconds 1 $found >/run/speeds"
	expect "it measures each detour both ways" 6 json '[.paths[] | select(.bits_per_second > 1e7)] | length' /run/speeds
	check "and none falls short" not detour_is_slow /run/speeds

	cable pull A:1
	require "traffic takes the detour" wait_for 20 a_and_b_go round
	stream_start 5000 A B b-ib 20000
	sleep 2
	expect "the host between finds no packet too large" 0 too_large_at C
	on A sh -ec "systemctl stop meshd; ethtool -K $(netdev A:2) tso on"
	check "which it would, were the port left as its driver has it" wait_for 10 omits '^0$' too_large_at C
	on A systemctl start meshd
	check "the stream is whole" stream_stop 5000
	mend_ring
	check "the mesh is healthy" is_healthy

	require "destroy succeeds" meshctl destroy "$found"
	check "and puts the setting back" prints '^tcp-segmentation-offload: on' on A ethtool -k "$(netdev A:2)"
}

# ibmesh knows nothing of this card. A's firewall drops the answers to a connection that it has not seen.
case_another_card_sends_unsegmented() {
	ethernet plain {A,B,C}:{1,2}
	quirks never_segments=1
	ethernet plain A:2
	mend_ring
	discover_ring
	on A nft 'table ip lab { chain c { type filter hook input priority 0; ct state invalid drop; }; }'
	require "apply succeeds" meshctl apply "$found"
	mentions "but warns" '^warning: a: eth2 sends single packets well'
	check "and does not say that the mesh answers" not grep 'The mesh answers' <<<"$output"
	check "status fails" exits 1 meshctl status "$found"
	expect "with that one fault" 1 grep -c 'bulk transfers' <<<"$output"
	check "doctor fails" exits 1 meshctl doctor "$found"
	follow A 'ethtool -K'
	check "the mesh is then healthy" meshctl status "$found"
	on A nft delete table ip lab
}

# No host can ask another where a cable leads, and each has cached the addresses of the wrong port.
case_plugs_swapped_and_put_back() {
	ethernet plain {A,B,C}:{1,2}
	mend_ring
	ring "$found"
	each "$RIG_HOSTS" on meshctl apply --local "$found" &>/dev/null
	for _ in 1 2 3; do
		require "the mesh is healthy" is_healthy
		cable pull B:1 && cable pull B:2 && cable plug B:1 A:1 && cable plug B:2 C:2
		sleep 3
		check "status fails on b" exits 1 on B meshctl status --local
		check "and blames no firewall" not grep firewall <<<"$output"
		cable pull B:1 && cable pull B:2 && mend_ring
		sleep 2
		check "b reaches both at once" pings B -W1 a-ib c-ib
		check "and both reach b" each "A C" pings -W1 b-ib
	done
}

case_thunderbolt_comes_late() {
	ethernet thunderbolt {A,B,C}:{1,2}
	mend_ring
	discover_ring
	apply_found
	quirks thunderbolt_arrival_ms=16000
	host_reboot A
	check "the boot ends" wait_for 60 prints 'running|degraded' on A systemctl is-system-running
	check "only once the neighbours answer" pings A -W1 b-ib c-ib
	check "as its unit says" on A systemctl is-active ibmesh-online
}

case_slow_filter_and_training() {
	ethernet plain {A,B,C}:{1,2}
	quirks ethernet_filter_ms=1000 ethernet_training_ms=3000 mtu_resets_link=1
	mend_ring
	discover_ring
	apply_found
	check "status finds no switch" meshctl status "$found"

	flow_start BC 5
	sed -i '/b:eth1/s/}$/, mtu: 4000}/' "$found"
	apply_found
	expect "one link has a new MTU" 4000 setting_of B:1 mtu
	check "traffic went on while it trained" flow_stop BC
	expect "and lost nothing" 0 echo "$flow_lost"
}

case_a_cable_in_use_keeps_its_mtu() {
	ethernet plain {A,B,C}:{1,2}
	quirks ethernet_training_ms=3000 mtu_resets_link=1
	mend_ring
	on A sh -ec 'ip address add 10.77.16.1/30 dev eth1; ip link set eth1 up'
	on B sh -ec 'ip address add 10.77.16.2/30 dev eth2; ip link set eth2 up'
	require "the hand-made link works" wait_for 20 pings A -W1 10.77.16.2
	discover_ring
	apply_found --take-over
	expect "it keeps its MTU" 1500 setting_of A:1 mtu
	expect "and never went down" 1 on A cat /sys/class/net/eth1/carrier_up_count
	expect "while a new one gets jumbo frames" 9000 setting_of A:2 mtu
}

case_a_slow_and_noisy_cable() {
	ethernet plain {A,B,C}:{1,2}
	cable plug A:1 B:2 10000
	mend_ring
	discover_ring
	apply_found
	cable noise A:1 1
	meshctl doctor "$found" >/run/findings || true
	output=$(grep -A 1 'is slow' /run/findings) follow A ethtool
	output=$(grep -A 1 'a:eth1 counts errors' /run/findings) follow A 'link show'
	cable noise A:1 0
}

case_own_ports_are_bridged() {
	ethernet plain {A,B,C}:{1,2}
	mend_ring
	discover_ring
	apply_found
	printf 'link %s\n' 'add br0 up type bridge' 'set eth'{1,2}' master br0' | on B ip -batch -
	check "doctor fails" exits 1 meshctl doctor "$found"
	expect "and leads with the bridge" 1 grep -c '^error: b: b:eth. is part of br0' < <(head -n 1 <<<"$output")
	on B ip link delete br0
}

run_cases "$@"
