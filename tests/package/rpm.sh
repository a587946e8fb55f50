#!/bin/bash
# rpm.sh BASE RPM NEXT: installs the RPM in a scratch root, upgrades it to NEXT and removes it.
# BASE is built from el9-base.spec. tests/lab/scenarios/slow/package.sh has dnf on a running host.
# rpm changes its root to run the package's scripts.
((EUID == 0)) || exec unshare --map-root-user bash "$0" "$@"
# shellcheck source=tests/package/lib.sh
. "$(dirname "$0")/lib.sh"
base=$1 package=$2 next=$3

scratch_rpm() { rpm --root "$root" --dbpath /var/lib/rpm --noplugins "$@"; }

# The programs that the package's scripts run.
add_shell() {
	ldd /bin/{sh,cat,rm} | grep -oE '/[^ :]+' | sort -u | xargs cp --parents --dereference -t "$root"
}

check_installed() {
	[[ $(scratch_rpm --query ibmesh) == "$(rpm --query --package "$1")" ]] || fail "$1 is not the one installed"
	scratch_rpm --verify ibmesh || fail "the files differ from those of $1"
	"$root/usr/bin/meshctl" plan "$root/usr/share/doc/ibmesh/examples/pair.yaml" >/dev/null ||
		fail "meshctl does not run"
}

add_shell || exit
! scratch_rpm --install --test "$package" 2>/dev/null || fail "it installs without its libraries"
scratch_rpm --install "$base" && scratch_rpm --install "$package" || exit
check_installed "$package"
[[ $(ls "$root/etc") == ibmesh ]] || fail "installing writes more to /etc"

enable_units
mkdir "$root/var/lib/ibmesh" && touch "$root/var/lib/ibmesh/plan.json"
said=$(scratch_rpm --upgrade "$next" 2>&1) || fail "the upgrade fails"
[[ $said != *ibmesh:* ]] || fail "the upgrade says: $said"
check_installed "$next"
check_units_are_enabled

said=$(scratch_rpm --erase ibmesh 2>&1) || fail "removal fails"
[[ $said == *'still part of a mesh'* ]] || fail "removal says only: $said"
check_units_are_disabled
[[ -e $root/var/lib/ibmesh/plan.json ]] || fail "removal takes the plan"
left=$(find "$root/usr" ! -type d -o -name '*mesh*')
[[ ! $left ]] || fail "removal leaves: $left"
((failures == 0))
