# shellcheck shell=bash
# Faults drawn from a seed, alone and in pairs. The scenario measures the truth by its own traffic,
# and scores what status and doctor say. For a longer run, or for chosen faults:
#   scripts/lab --timeout 6000 truth DRAWS SEED
#   scripts/lab truth 'pulled A 1, drops_ping C 2' 'loses_2 B 1'
# With an even seed all cables are InfiniBand, in datagram mode. Otherwise the one from A to B is in
# connected mode, and the other two are Ethernet.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/faults.sh
. "$RIG/guest/faults.sh"

triangle=$RIG_OUT/triangle.yaml
direct_port=5001 detour_port=5002 mode=connected

# The scenario's own traffic to the second port takes the detour, whatever becomes of the cables.
start_server() {
	on "$1" ip rule add priority 50 iif lo dport $detour_port lookup 99
	spawn "$1" carries serve "$(mesh_address "$1")" $direct_port $detour_port
}

set_up() {
	local host kind modes=(datagram connected)
	[[ ${asked[0]:-} == *' '* ]] || mode=${modes[${asked[1]:-1} % 2]}
	if [[ $mode == connected ]]; then
		ethernet plain B:1 C:{1,2} A:2
	else
		for kind in "${!fault_kinds[@]}"; do
			[[ ${fault_kinds[$kind]} != *' eth' ]] || unset "fault_kinds[$kind]"
		done
	fi
	mapfile -t kinds < <(printf '%s\n' "${!fault_kinds[@]}" | sort)
	ring "$triangle" "mode: $mode"
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
	each "$RIG_HOSTS" prepare_faults
	for host in $RIG_HOSTS; do start_server "$host"; done
}

# traffic_from HOST: fails if any of it suffers, by its route or by its detour.
traffic_from() {
	local targets=() routes='' own address
	own=$(mesh_address "$1")
	for port in 1 2; do
		aim "$1" $port
		address=$(mesh_address "$third")
		targets+=("$address:$direct_port" "$address:$detour_port")
		routes+="route replace $address via 10.77.16.$((4 * link - 1 - port)) dev $interface src $own table 99"$'\n'
	done
	on "$1" ip -force -batch - <<<"$routes" && on "$1" carries check "${targets[@]}"
}

# Leaves what each witness says in /run/truth.
observe() {
	local ids=()
	each "$RIG_HOSTS" traffic_from &>/run/truth.traffic &
	ids+=($!)
	meshctl doctor --json "$triangle" &>/run/truth.doctor &
	ids+=($!)
	said_healthy=yes suffers=''
	meshctl status "$triangle" &>/run/truth.status || said_healthy=''
	wait "${ids[0]}" || suffers=yes
	wait "${ids[1]}" || true
	findings=$(findings_in /run/truth.doctor)
}

# strike 'KIND HOST PORT, ...': sets what is then true.
strike() {
	local faults fault kind facts place places patience=1
	causes=' ' guilty=' ' sound=yes struck='' handled=()
	IFS=, read -ra faults <<<"$1"
	for fault in "${faults[@]}"; do
		read -r kind host port <<<"$fault"
		aim "$host" "$port"
		facts=" ${fault_kinds[$kind]} " notice_within='' places=()
		"strike_$kind"
		struck+=$host
		[[ $facts != *' link '* ]] || places+=("$link")
		[[ $facts != *' links '* ]] || read -ra places <<<"$both_links"
		[[ $facts != *' host '* ]] || places+=("${host,}")
		[[ $facts != *' plugs '* ]] || handled+=("$host:1" "$host:2")
		[[ $facts == *' harmless '* ]] || sound=''
		((${notice_within:-0} <= patience)) || patience=$notice_within
		for place in "${places[@]}"; do
			guilty+="$place " causes+="${fault_kinds[$kind]%% *}@$place "
		done
	done
	# A cable that was replugged needs a second of answers.
	[[ ! $sound ]] || wait_for 20 is_calm A B C 2>/dev/null || true
	sleep "$patience"
}

# Prints each way in which ibmesh was wrong.
mistakes() {
	local finding
	[[ ! ($suffers && $said_healthy) ]] || echo "healthy while traffic suffers"
	[[ $sound || ! $said_healthy ]] || echo "healthy with a fault"
	[[ ! $sound || $said_healthy ]] || echo "unhealthy on a sound mesh"
	[[ ! ($sound && $suffers) ]] || echo "the scenario's own traffic suffers on a sound mesh"
	if [[ $findings || $causes != ' ' ]]; then
		[[ $causes == *" ${findings%% *} "* ]] || echo "the first finding is not one of:$causes"
	fi
	for finding in $findings; do
		[[ $guilty == *" ${finding#*@} "* ]] || echo "$finding names the innocent"
	done
}

mend() {
	mend_faults "$struck" "${handled[@]}"
	require "the mesh is calm again" await_calm
}

# aim_for KIND: anywhere that it fits.
aim_for() {
	local hosts=(A B C)
	until aim "${hosts[RANDOM % 3]}" $((1 + RANDOM % 2)) && fits "$1"; do :; done
}

# Two faults that handle the same cable would undo each other.
draw() {
	local first=${kinds[$1 % ${#kinds[@]}]} second taken=''
	aim_for "$first"
	drawn="$first $host $port"
	((RANDOM % 2)) || return 0
	second=${kinds[RANDOM % ${#kinds[@]}]}
	[[ ${fault_kinds[$first]} != *plugs* ]] || taken=$link
	[[ ${fault_kinds[$first]} != *links* ]] || taken=$both_links
	aim_for "$second"
	[[ ${fault_kinds[$second]} != *links* ]] || link=$both_links
	[[ ${fault_kinds[$second]} == *plugs* && $taken == *[${link// /}]* ]] || drawn+=", $second $host $port"
}

score() {
	local wrong start=$EPOCHSECONDS
	strike "$1"
	observe
	wrong=$(mistakes)
	[[ ! $wrong ]] || fail "$1" "$wrong" "$(cat /run/truth.{traffic,status})" \
		"$(json '.findings[] | select(.severity != "info") | "\(.host): \(.message)"' /run/truth.doctor)"
	mend
	echo "  $1: ${suffers:+traffic suffers; }${said_healthy:+healthy; }${findings:-no finding}" \
		"($((EPOCHSECONDS - start)) s)"
}

# A step that shares no factor with the number of kinds takes each in its turn.
case_draws() {
	local draws=${asked[0]:-6} seed=${asked[1]:-1} n faults
	if [[ $draws == *' '* ]]; then
		for faults in "${asked[@]}"; do score "$faults"; done
		return
	fi
	RANDOM=$seed
	echo "  seed $seed, $draws draws from ${#kinds[@]} kinds"
	for ((n = 0; n < draws; n++)); do
		draw $((seed + 17 * n))
		score "$drawn"
	done
}

# The answers about one state of the mesh are scored against another.
case_the_score_can_fail() {
	strike 'forwards_only_ping C 1'
	observe
	expect "the right answers pass" '' mistakes
	said_healthy=yes findings='transit-blocked@a'
	check "wrong ones are scored" mistakes
	mentions "each mistake is seen" 'healthy while traffic suffers' 'first finding is not' 'names the innocent'
	mend
	strike 'drops_ping A 1'
	said_healthy='' suffers='' findings=''
	expect "so is a false alarm" 'unhealthy on a sound mesh' mistakes
	mend
}

asked=("$@")
run_cases
