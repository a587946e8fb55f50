# shellcheck shell=bash
# For scenarios that bring one mesh after another up from cold ports. Includes verify.sh.
# shellcheck source=tests/lab/guest/verify.sh
. "$RIG/guest/verify.sh"

# What a case leaves for the next, which then need not make it again.
applied=/run/applied cards=/run/cards

# Call this once, before any mesh is made.
note_beginning() {
	each "$RIG_HOSTS" note_state
	echo plain >$cards
}

take_down() {
	[[ -e $applied ]] || return 0
	local file
	file=$(<$applied)
	rm $applied
	check "destroy succeeds" meshctl destroy "$file"
	check "destroy leaves each host as it was" each "$RIG_HOSTS" state_is_as_noted
}

# start_cold plain|quirky FILE: hosts with no mesh, cabled as in the file, with ports in Init.
# Quirky cards have every quirk at once and slow cables, and C's lacks connected mode.
start_cold() {
	local rate=()
	take_down
	if [[ $1 == quirky ]]; then
		quirks sm_change_event=0 gid_change_event=0 power_on_lid=0xffff power_on_mtu=256 \
			training_ms=2000 enhanced_ipoib=C
		rate=(1X SDR)
	else
		quirks sm_change_event=1 gid_change_event=1 power_on_lid=0 power_on_mtu=4096 \
			training_ms=20 enhanced_ipoib=
	fi
	cold_ports
	[[ $(<$cards) == "$1" ]] || host_reboot C
	echo "$1" >$cards
	cable_as "$2" "${rate[@]}"
	require "no port is past Init" omits 'Armed|Active' ports
}

# apply FILE [COMMAND]...: the command, such as `on A`, says where. By default, where there is no card.
apply() {
	echo "$1" >$applied
	require "apply succeeds" "${@:2}" meshctl apply "$1"
}

# shape plain|quirky SETTINGS LINE...: a topology comes up from cold, as planned.
shape() {
	local file=$RIG_OUT/${FUNCNAME[1]}.yaml settings
	read -ra settings <<<"$2"
	topology "$file" "${@:3}"
	start_cold "$1" "$file"
	apply "$file"
	verify_mesh "$file" "${settings[@]}"
}
