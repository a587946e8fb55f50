#!/bin/bash
# usage: advice.sh MESHCTL MESHD
# Takes all that the programs can print in backquotes. A meshctl command must have only flags that
# exist, and an edit must give a valid file. Any other command needs a line in followed.txt.
set -euo pipefail
meshctl=$1 here=$(dirname "$(readlink -f "$0")") failed=0 count=0
declare -A used

fail() { echo "FAILED: \`$piece\`: $1" && failed=1; }

check_meshctl() {
	local verb=${2-} help word
	[[ $verb != -* ]] || verb=''
	help=$("$meshctl" ${verb:+"$verb"} --help 2>&1) || { fail "there is no verb $verb" && return; }
	for word; do
		[[ $word != --* || $help =~ "$word"[^a-z-] ]] || fail "$verb has no $word"
	done
}

# It may belong at the top, to a host or to a link.
check_edit() {
	local edit=$1 place
	case $edit in
	'address: {}') edit='address: 10.9.0.1' ;;
	'addresses: [{}]') edit='addresses: [10.9.0.1/30, 10.9.0.2/30]' ;;
	*'_network: {}') edit=${edit/'{}'/10.9.0.0/24} ;;
	'id: {}' | 'mtu: {}') edit=${edit/'{}'/600} ;;
	'medium: {}') edit='medium: ethernet' ;;
	'subnet_prefix: {}') edit='subnet_prefix: per-link' ;;
	esac
	for place in "$edit, links: [[a:p, b:p]]" "hosts: {a: {}, b: {$edit}}, links: [[a:p, b:p]]" \
		"links: [{endpoints: [a:p, b:p], $edit}]"; do
		! "$meshctl" plan <(echo "{$place}") &>/dev/null || return 0
	done
	fail "no file takes it"
}

check_followed() {
	local pattern where
	while IFS=$'\t' read -r pattern where; do
		# shellcheck disable=SC2053 # it is a pattern
		[[ $1 == $pattern ]] || continue
		used[$pattern]=yes
		[[ $where == 'Not '* ]] || grep -q "^case_${where#* }()" "$here/../lab/scenarios/${where% *}.sh" ||
			fail "the lab has no $where"
		return
	done <"$here/followed.txt"
	fail "nothing follows it; add a case to the lab, and a line to followed.txt"
}

# shellcheck disable=SC2016
while read -r piece; do
	piece=${piece:1:-1}
	text=${piece//'{apply}'/meshctl apply}
	text=${text//'{undrain}'/meshctl undrain --file FILE}
	text=${text//'{update}'/meshctl discover --update FILE --in-place --ethernet}
	text=${text/#'{} --'/meshctl apply --}
	count=$((count + 1))
	while read -ra words; do
		if [[ ${words[0]} == meshctl ]]; then
			check_meshctl "${words[@]}"
		elif [[ ${words[0]} == *: && ${words[0]} != network: && ${#words[@]} -gt 1 ]]; then
			check_edit "${words[*]}"
		elif ((${#words[@]} > 1)); then
			check_followed "${words[*]}"
		fi
	done <<<"${text//' && '/$'\n'}"
done < <(strings --bytes 12 "$@" | grep -E '(^|[ :])`' | grep -oP '(?<![^ (])`[a-z{][^`]*`(?![^ ,;.){])' | sort -u)

while IFS=$'\t' read -r piece _; do
	[[ $piece == '#'* || ${used[$piece]-} ]] || fail "no advice is like this line of followed.txt"
done <"$here/followed.txt"

# A sentence may also name a flag by itself, as in "pass --force".
all_help=$(for verb in apply destroy discover drain status wait; do "$meshctl" "$verb" --help; done)
while read -r piece; do
	[[ $all_help =~ "$piece"[^a-z-] ]] || fail "no verb has that flag"
done < <(strings "$@" | grep -oP '\b(pass|add|drop|with|in|use) \K--[a-z-]+' | sort -u)

((count > 50)) || { echo "FAILED: found only $count pieces of advice" && exit 1; }
exit "$failed"
