#!/bin/bash
# package.sh DEB: checks the Debian package, and installs it in a scratch folder.
# tests/lab/scenarios/slow/package.sh has it on running hosts.
# shellcheck source=tests/package/lib.sh
. "$(dirname "$0")/lib.sh"
package=$1
PATH=$root/usr/bin:$root/usr/sbin:$PATH:/usr/sbin:/sbin

scratch_dpkg() {
	dpkg --root "$root" --log /dev/null --force-script-chrootless --force-not-root --force-depends "$@" \
		&>"$root/log" || { cat "$root/log" && exit 1; }
}

# names WHAT TEXT WORD...
names() {
	local word
	(($# > 2)) || fail "$1: nothing to look for"
	for word in "${@:3}"; do
		grep -qE -- "(^|[^a-z-])$word([^a-z-]|$)" <<<"$2" || fail "$1 lacks $word"
	done
}

flags_of() { "$@" --help | grep -oE -- '--[a-z-]+'; }
page() { zcat "$root/usr/share/man/man8/$1.8.gz" | sed 's/\\-/-/g'; }

# These print the choices for the last of the words.
bash_completes() (
	# shellcheck source=config/completions/meshctl.bash
	. "$root/usr/share/bash-completion/completions/meshctl"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_meshctl meshctl "${*: -1}" "${*: -2:1}"
	echo "${COMPREPLY[*]}"
)
zsh_completes() {
	# shellcheck disable=SC2016
	zsh -fc 'fpath=($0); words=("$@") CURRENT=$#; autoload _meshctl
		_describe() { print -l -- ${${(P)2}%%:*} }; _meshctl' "$root/usr/share/zsh/vendor-completions" "$@"
}

check_help_is_covered() {
	local commands flags command program shell
	mapfile -t commands < <(meshctl --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }')
	names 'the COMMANDS of meshctl(8)' "$(page meshctl | grep -A1 '^\.TP' | cut -d' ' -f2)" "${commands[@]}"
	for shell in bash zsh; do
		names "$shell's completion" "$("${shell}_completes" meshctl '')" "${commands[@]}"
	done
	for command in '' "${commands[@]}"; do
		mapfile -t flags < <(flags_of meshctl ${command:+"$command"})
		names 'meshctl(8)' "$(page meshctl)" "${flags[@]}"
		for shell in bash zsh; do
			names "$shell's completion of $command" \
				"$("${shell}_completes" meshctl ${command:+"$command"} --)" "${flags[@]}"
		done
	done
	for program in meshd mesh-sm; do
		mapfile -t flags < <(flags_of $program)
		names "$program(8)" "$(page $program)" "${flags[@]}"
	done
}

check_units() {
	local unit program
	for unit in meshd mesh-sm@ ibmesh-{bird,modules,online}; do
		systemd-analyze security --offline=true --threshold=30 \
			"$root/usr/lib/systemd/system/$unit.service" | tail -n 1 || fail "$unit is exposed above 3.0"
	done
	while read -r program; do
		[[ -x $root$program ]] || fail "a unit runs $program, which is missing"
	done < <(grep -h ^ExecStart= "$root"/usr/lib/systemd/system/* | grep -oE '/[a-z/]*bin/mesh[a-z-]+')
}

check_programs_are_hardened() {
	local program
	for program in "$root"/usr/{,s}bin/*; do
		names "${program##*/}" "$(readelf --wide --segments --dynamic --dyn-syms "$program")" \
			PIE GNU_RELRO BIND_NOW __stack_chk_fail __fprintf_chk
	done
}

# With no systemd running, as in a rescue system.
check_removal_disables_units() {
	enable_units
	scratch_dpkg --install "$package"
	check_units_are_enabled
	scratch_dpkg --purge ibmesh
	check_units_are_disabled
}

lintian --allow-root --no-cfg --fail-on error "$package" || fail "lintian finds an error"
mkdir -p "$root/var/lib/dpkg"
scratch_dpkg --install "$package"
[[ $(ls "$root/etc") == $'ibmesh\nneedrestart' ]] || fail "installing writes more to /etc"
check_help_is_covered
check_units
check_programs_are_hardened
check_removal_disables_units
((failures == 0))
