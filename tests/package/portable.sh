#!/bin/bash
# portable.sh DEB GLIBC: checks that the package needs only what all the supported systems have.
# shellcheck source=tests/package/lib.sh
. "$(dirname "$0")/lib.sh"
package=$1 glibc=$2

# C libraries, whose names are the same on all of them. libstdc++ is not among them.
shared='ld-linux-.*|lib(c|m|gcc_s|ibmad|ibumad|mnl|nftables|opensm|osmcomp|osmvendor|systemd)\.so\..*'
packages='kmod|systemd|lib(c6|gcc-s1|ibmad5|ibumad3|mnl0|nftables1|opensm9|osmcomp5|osmvendor5|systemd0)'

# check_glibc WHAT VERSIONS
check_glibc() {
	local newest
	newest=$(printf '%s\n' "$glibc" "$2" | sort --version-sort | tail -n 1)
	[[ $2 && $newest == "$glibc" ]] || fail "$1 needs glibc ${2:+$newest}, and the limit is $glibc"
}

check_program() {
	local others
	others=$(readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | grep -vxE "$shared")
	[[ ! $others ]] || fail "${1##*/} needs $others"
	check_glibc "${1##*/}" "$(readelf --version-info "$1" | sed -n 's/.*Name: GLIBC_\([^ ]*\).*/\1/p')"
}

check_dependencies() {
	local depends others
	depends=$(dpkg-deb --field "$package" Depends | sed 's/, /\n/g')
	others=$(cut -d ' ' -f 1 <<<"$depends" | grep -vxE "$packages")
	[[ ! $others ]] || fail "the package depends on $others"
	check_glibc "the package" "$(sed -n 's/^libc6 (>= \(.*\))/\1/p' <<<"$depends")"
}

check_credits() {
	local library
	for library in '{fmt}' spdlog yaml-cpp 'JSON for Modern C++' CLI11 libstdc++; do
		grep -qF "$library" "$root/usr/share/doc/ibmesh/third-party-notices" || fail "$library has no credit"
	done
}

dpkg-deb --extract "$package" "$root" || exit
for program in "$root"/usr/{bin,sbin,libexec/ibmesh}/*; do
	check_program "$program"
done
check_dependencies
check_credits
((failures == 0))
