# shellcheck shell=bash
# For scenarios about a triangle, or a ring, whose hosts run other programs too. Includes traffic.sh.
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

triangle=$RIG_OUT/topology.yaml

# goes_round FROM TO, goes_direct FROM TO: where TO is the next host of the ring.
goes_round() { leaves_by "$1" "$2" "$IB1" && leaves_by "$2" "$1" "$IB0"; }
goes_direct() { leaves_by "$1" "$2" "$IB0" && leaves_by "$2" "$1" "$IB1"; }

# One stream is older than the detour, and one is opened on it, the other way.
detour_carries_tcp() {
	require "$1 reaches $2 directly" wait_for 60 goes_direct "$1" "$2"
	require "a stream opens from $1 to $2" stream_start 5000 "$1" "$2" "${2,}-ib" 200
	cable pull "$1:1"
	require "their traffic takes the detour" wait_for 60 goes_round "$1" "$2"
	require "a stream opens on it" stream_start 5001 "$2" "$1" "${1,}-ib" 200
	check "the old stream is whole" stream_stop 5000
	check "and so is the new" stream_stop 5001
	mend_ring
}

# each_cable COMMAND: runs `COMMAND FROM TO` for each cable of the ring, in turn.
each_cable() {
	local hosts i
	read -ra hosts <<<"$RIG_HOSTS"
	for i in "${!hosts[@]}"; do "$1" "${hosts[i]}" "${hosts[(i + 1) % ${#hosts[@]}]}" || return; done
}

detours_carry_tcp() { each_cable detour_carries_tcp; }
all_go_direct() { each_cable goes_direct; }

# detour_after_detour FROM TO [COMMAND]...: the hosts between see this connection open, and twice
# miss a part of it. The command runs while they do.
detour_after_detour() {
	forget_flaps "$1 $2"
	cable pull "$1:1"
	require "traffic takes the detour" wait_for 60 goes_round "$1" "$2"
	require "a stream opens on it" stream_start 5002 "$1" "$2" "${2,}-ib" 4000
	for _ in 1 2; do
		mend_ring
		require "traffic returns" wait_for 60 goes_direct "$1" "$2"
		"${@:3}"
		sleep 2
		cable pull "$1:1"
		require "and takes the detour again" wait_for 60 goes_round "$1" "$2"
	done
	check "the stream from $1 to $2 is whole on its third detour" stream_stop 5002
	mend_ring
}

# add_container HOST: the namespace `box`, on the bridge docker0.
add_container() {
	on "$1" sh -ec 'ip netns add box; ip link add veth0 up master docker0 type veth peer name eth0 netns box
		printf "%s\n" "link set eth0 up" "address add 172.17.0.2/16 dev eth0" "route add default via 172.17.0.1" |
			ip -netns box -batch -'
}

# container_survives FROM TO: its very first connection outlives their cable, and that cable's return.
container_survives() {
	require "meshd sees the NAT" wait_for 5 prints 'snat to' on "$1" nft list table ip ibmesh
	require "traffic is direct" wait_for 60 goes_direct "$1" "$2"
	sender_netns=box require "a stream opens" stream_start 5003 "$1" "$2" "$(mesh_address "$2")" 200
	cable pull "$1:1"
	require "traffic takes the detour" wait_for 60 goes_round "$1" "$2"
	sleep 1
	mend_ring
	require "and returns" wait_for 60 goes_direct "$1" "$2"
	check "the container's stream is whole" stream_stop 5003
}

# loses_nothing COMMAND...: a ping on each cable loses nothing across the command.
loses_nothing() {
	local pair
	require "traffic is direct" wait_for 60 all_go_direct
	for pair in Ab Bc Ca; do ping_start $pair "${pair:0:1}" "${pair:1}-ib" -i 0.1; done
	require "$* succeeds" "$@"
	sleep 2 # A manager goes on working after its command has returned.
	for pair in Ab Bc Ca; do
		check "the ping from ${pair:0:1} goes on" ping_stop $pair
		check "and has lost none of $ping_sent" test "$ping_lost" = 0
	done
}

reboot_all() {
	each "$RIG_HOSTS" host_shutdown
	each "$RIG_HOSTS" host_boot
	require "the mesh comes back" wait_for 90 each "$RIG_HOSTS" pings_all
	expect "no unit has failed" '' each "$RIG_HOSTS" on systemctl list-units --failed --no-legend
	require "it is calm" await_calm
}

# fix_for HOST CODE: prints the last command that such a finding quotes in $RIG_OUT/findings.json.
fix_for() {
	# shellcheck disable=SC2016
	json --exit-status --arg host "${1,}" --arg code "$2" \
		'first(.findings[] | select(.host == $host and .code == $code)).fix | split("`")[-2]' \
		"$RIG_OUT/findings.json"
}

# examine STATUS: runs doctor, and keeps its findings for fix_for.
examine() {
	check "doctor exits with $1" exits "$1" meshctl doctor --json "$triangle"
	echo "$output" >"$RIG_OUT/findings.json"
}

doctor_is_content() {
	examine 0
	expect "it has no warning" '' json '.findings[] | select(.severity != "info")' "$RIG_OUT/findings.json"
}

# follow HOST REGEX: runs there the last command that the latest check's first such line quotes.
follow() {
	local line
	line=$(grep -E -m 1 "$2" <<<"$output") || { fail "no line matches: $2" "$output" && exit 1; }
	line=${line%\`*}
	require "the advice runs as it is printed" on "$1" sh -ec "${line##*\`}"
}

# advice_for REGEX [N]: sets $advice to the Nth command, by default the last, that doctor on A quotes
# in the fix of such a finding.
advice_for() {
	on A meshctl doctor --json >"$RIG_OUT/findings.json" || true
	# shellcheck disable=SC2016
	require "doctor finds: $1" json --exit-status --arg text "$1" --argjson at $(($# > 1 ? 2 * ${2-0} - 1 : -2)) \
		'first(.findings[] | select(.message | test($text))).fix | split("`")[$at]' "$RIG_OUT/findings.json"
	advice=$output
}

doctor_omits() { prints '"findings"' on A meshctl doctor --json >/run/report && ! grep -E "$1" /run/report; }
is_gone() { check "doctor no longer finds: $1" wait_for 30 doctor_omits "$1"; }

# cure HOST REGEX [N]: that command, run there, ends the finding.
cure() {
	advice_for "${@:2}"
	echo "  $1: $advice"
	require "the advice runs as it is printed" on "$1" sh -ec "$advice"
	is_gone "$2"
}

# spoil empty|cut|garbled|missing FILE...
spoil() {
	case $1 in
	empty) truncate --no-create --size 0 "${@:2}" ;;
	cut) truncate --no-create --size 30 "${@:2}" ;;
	garbled) sed -i 's/[a-m]/{/g' "${@:2}" ;;
	missing) rm "${@:2}" ;;
	esac
}
