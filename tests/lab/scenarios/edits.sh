# shellcheck shell=bash
# Edits drawn from a seed, applied to four hosts under traffic. Some applies are killed halfway.
# The cables of A are InfiniBand, and the others Ethernet, where a change of mode is one of MTU.
# For a longer run: scripts/lab --timeout 4000 edits EDITS SEED
# lab: --systemd --with bird2 --hosts 4 --ports 3 --timeout 900
# shellcheck source=tests/lab/guest/traffic.sh
. "$RIG/guest/traffic.sh"

file=$RIG_OUT/mesh.yaml
pairs=(AB BC AC CD AD BD) # Every pair is cabled, and its link's id is its place here.
declare -A port_to=([AB]=1 [AC]=2 [AD]=3 [BA]=1 [BC]=2 [BD]=3 [CA]=1 [CB]=2 [CD]=3 [DA]=1 [DB]=2 [DC]=3)
declare -A mode=([AB]=connected [BC]=connected [AC]=connected) # Of the cables that the file has.
declare -A ethernet_mtu=([connected]=9000 [datagram]=1500)
routing=auto longest_gap=0

ends_of() { echo "${1:0:1}:${port_to[$1]} ${1:1}:${port_to[${1:1}${1:0:1}]}"; }
# shellcheck disable=SC2046 # two words
plug() { cable plug $(ends_of "$1"); }
has_d() { [[ ${!mode[*]} == *D* ]]; }

write_file() {
	local i one other settings members='a: {id: 1}, b: {id: 2}, c: {id: 3}'
	! has_d || members+=', d: {id: 4}'
	printf '%s\n' "routing: $routing" "hosts: {$members}" links: >"$file"
	for i in "${!pairs[@]}"; do
		[[ ${mode[${pairs[i]}]-} ]] || continue
		read -r one other < <(ends_of "${pairs[i]}")
		settings="mode: ${mode[${pairs[i]}]}"
		! is_ethernet "$one" || settings="medium: ethernet, mtu: ${ethernet_mtu[${mode[${pairs[i]}]}]}"
		echo "  - {id: $((i + 1)), endpoints: [$(endpoint "$one"), $(endpoint "$other")], $settings}" >>"$file"
	done
}

# joins PAIR CABLE...
joins() {
	local reached=${1:0:1} cable
	for cable in "${@:2}" "${@:2}" "${@:2}"; do
		[[ $cable != *[$reached]* ]] || reached+=$cable
	done
	[[ $reached == *"${1:1}"* ]]
}

is_whole() { joins AB "${!mode[@]}" && joins AC "${!mode[@]}" && { ! has_d || joins AD "${!mode[@]}"; }; }

# Each edit says what it did in $edit, and names in $touched the cables that do not last through it.
toggle_cable() {
	if [[ ! ${mode[$1]-} ]]; then
		mode[$1]=connected edit="add $1"
		return
	fi
	local old=${mode[$1]}
	unset "mode[$1]"
	is_whole && edit="drop $1" touched=$1 || mode[$1]=$old
}

remove_d() {
	has_d && [[ ${mode[AB]-} && ${mode[BC]-}${mode[AC]-} || ${mode[BC]-} && ${mode[AC]-} ]] || return 0
	unset 'mode[AD]' 'mode[BD]' 'mode[CD]'
	edit='remove D' touched='AD BD CD'
}

flip_mode() {
	[[ ${mode[$1]-} ]] || return 0
	[[ ${mode[$1]} == connected ]] && mode[$1]=datagram || mode[$1]=connected
	edit="$1 to ${mode[$1]}" touched=$1
}

flip_routing() {
	[[ $routing == auto ]] && routing=bird || routing=auto
	edit="routing to $routing"
}

# It changes places with a plug of its medium that the file lacks.
move_plug() {
	local host=${1:0:1} spare own=${port_to[$1]}
	for spare in "${pairs[@]}" ''; do
		[[ $spare != *$host* || ${mode[$spare]-} || ${spare//[^A]/} != "${1//[^A]/}" ]] || break
	done
	[[ ${mode[$1]-} && $spare ]] || return 0
	local other=$host${spare/$host/}
	cable pull "$host:$own" && cable pull "$host:${port_to[$other]}"
	port_to[$1]=${port_to[$other]} port_to[$other]=$own
	plug "$1" && plug "$spare"
	edit="move the plug of $1" touched=$1
	sleep 8 # The pull's own pause is not apply's.
}

draw_edit() {
	local kinds=(toggle_cable toggle_cable toggle_cable remove_d flip_mode flip_routing move_plug)
	edit='' touched=''
	until [[ $edit ]]; do "${kinds[RANDOM % ${#kinds[@]}]}" "${pairs[RANDOM % ${#pairs[@]}]}"; done
}

# apply_edit [SECONDS]: with those, a first apply is killed after so long.
apply_edit() {
	local command=(meshctl apply "$file")
	has_d || command+=(--remove d)
	if (($#)); then
		setsid "${command[@]}" &>/dev/null &
		disown
		sleep "$1"
		kill -KILL -- "-$!" 2>/dev/null && edit+=", killed after $1 s"
		wait_for 90 each "$RIG_HOSTS" is_unlocked
	fi
	require "$edit: apply succeeds" "${command[@]}"
	mentions "$edit: and is content" 'The mesh answers'
}

# under_traffic 'CABLE...' [SECONDS]: the hosts that those join lose nothing through the apply.
under_traffic() {
	local pair watched=() port=5000
	for pair in "${pairs[@]}"; do
		# shellcheck disable=SC2086
		joins "$pair" $1 || continue
		watched+=("$pair")
		ping_start "$pair" "${pair:0:1}" "$(mesh_address "${pair:1}")" -i 0.05
		stream_start $((port++)) "${pair:1}" "${pair:0:1}" "$(mesh_address "${pair:0:1}")" 20
	done
	write_file
	apply_edit "${@:2}"
	sleep 2
	port=5000
	for pair in "${watched[@]}"; do
		check "$edit: the ping of $pair goes on" ping_stop "$pair"
		check "$edit: $pair loses none of $ping_sent, with a gap of $ping_gap_ms ms" test "$ping_lost" = 0
		check "$edit: the stream of $pair is whole" stream_stop $((port++))
		((ping_gap_ms <= longest_gap)) || longest_gap=$ping_gap_ms
	done
	echo "  $edit: watched ${watched[*]:-none}"
}

set_up() {
	local pair
	ethernet plain {B,C,D}:{2,3}
	each "$RIG_HOSTS" note_state
	for pair in "${pairs[@]}"; do plug "$pair"; done
	wait_for 60 omits '^A.* Down' ports >/dev/null
	write_file
	require "apply succeeds" meshctl apply "$file"
}

case_edits() {
	local edits=${asked[0]:-2} n cable lasting before
	cable pull A:2
	wait_for 20 leaves_by A C "$IB0" && wait_for 20 leaves_by C A "$(netdev C:2)"
	unset 'mode[AC]'
	mode[CD]=connected mode[AD]=connected edit='grow the triangle into a ring'
	under_traffic 'AB BC'
	plug AC

	RANDOM=${asked[1]:-1}
	for ((n = 0; n < edits; n++)); do
		before=${!mode[*]} lasting=''
		draw_edit
		for cable in $before; do [[ $touched == *$cable* ]] || lasting+=" $cable"; done
		if ((n % 3 == 1)); then under_traffic "$lasting" $((3 + RANDOM % 10)); else under_traffic "$lasting"; fi
	done
	echo "  the longest gap in a 50 ms ping was $longest_gap ms"
	require "destroy succeeds" meshctl destroy "$file"
	check "each host is as it began" each "$RIG_HOSTS" state_is_as_noted
}

asked=("$@")
run_cases
