# shellcheck shell=bash
# The packages' life on two hosts, which see neither the source nor the build.
# The cases build on one another. The packages are the build's targets `deb` and `rpm`.
# lab: --systemd --hosts 2 --with dnf --timeout 900
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

package=$RIG_OUT/ibmesh.deb rpm=$RIG_OUT/ibmesh.rpm pair=$RIG_OUT/pair.yaml report=$RIG_OUT/report.txt

units() { on "$1" systemctl list-units --all --plain --no-legend 'mesh*' 'ibmesh*'; }
daemons() { on "$1" systemctl show --property=MainPID --value meshd "mesh-sm@$(guid "$1:1")"; }
is_installed() { test -e "$(host_root "$1")/usr/bin/meshctl"; }

# Gives the host another system's /etc/os-release, from the lines given. With none, its own again.
pose_as() {
	local file=/usr/lib/os-release
	if (($# == 1)); then
		on "$1" umount $file
	else
		printf '%s\n' "${@:2}" >"$RIG_OUT/os-release"
		on "$1" mount --bind "$RIG_OUT/os-release" $file
	fi
}

# package_with FIELD...: makes an empty package of ibmesh with those control fields, and prints its name.
package_with() {
	local folder
	folder=$(mktemp -d)
	mkdir -m 755 "$folder/DEBIAN"
	printf '%s\n' 'Package: ibmesh' 'Version: 1' 'Maintainer: none' 'Description: none' "$@" \
		>"$folder/DEBIAN/control"
	dpkg-deb --build "$folder" "$folder.deb" >/dev/null
	echo "$folder.deb"
}

set_up() {
	local host
	cp build/dev/{ibmesh.deb,ibmesh.rpm,ibmesh-next.rpm,el9-base.rpm} "$RIG_OUT"
	cp -R scripts "$RIG_OUT"
	for host in $RIG_HOSTS; do
		on "$host" mount -t tmpfs none "$PWD"
		on "$host" mount -t tmpfs none /usr/local
	done
	topology "$pair" 'a:1 b:1'
	cable_as "$pair"
	each "$RIG_HOSTS" note_state
}

case_refusals() {
	local sudoers
	sudoers=$(host_root B)/etc/sudoers.d/admin
	mv "$sudoers" "$sudoers.off"
	pose_as B ID=alpine 'PRETTY_NAME="Alpine Linux"'
	check "faulty hosts stop it" exits 1 scripts/install --package "$package" a nowhere admin@b 'c;d'
	mentions "with every problem at once" 'nowhere: is unreachable' 'admin@b: sudo refused' \
		'admin@b: Alpine Linux is not supported' "'c;d' is no host" 'nothing was installed'
	check "this machine is checked too" exits 1 on B bash "$RIG_OUT/scripts/install" --package "$package"
	mentions "and refused" 'b: Alpine Linux is not supported'
	pose_as B
	mv "$sudoers.off" "$sudoers"

	check "another architecture" exits 1 scripts/install --package "$(package_with 'Architecture: arm64')" a b
	mentions "is refused for each host" {a,b}': needs a .deb for amd64'
	check "a package from a newer system" exits 1 scripts/install a \
		--package "$(package_with 'Architecture: amd64' 'Depends: libc6 (>= 2.100)')"
	mentions "is refused" 'a: has glibc 2.[0-9]+, and the package needs 2.100'
	echo 'lnks: []' >"$RIG_OUT/wrong.yaml"
	check "a wrong topology" exits 1 scripts/install --package "$package" a "$RIG_OUT/wrong.yaml"
	mentions "is explained by meshctl" "wrong.yaml:1: .*'links'"

	check "a is unchanged" not is_installed A
	check "b is unchanged" not is_installed B
}

case_install() {
	cat >"$RIG_OUT/hosts.yaml" <<-'YAML'
		hosts: {a: , far: {ssh: 'ssh://admin@b:22'}, nas: {managed: false}}
		links: [[a:1, far:1], [a:2, nas:1]]
	YAML
	require "a topology's managed hosts" scripts/install --package "$package" "$RIG_OUT/hosts.yaml"
	mentions "as root and through sudo" ^{a,ssh://admin@b:22}': installed ibmesh.deb$'
	require "a has it" is_installed A
	require "b has it" is_installed B
	check "nothing is started or enabled" each "$RIG_HOSTS" state_is_as_noted
}

case_hardware_check() {
	local run=(on A /usr/share/ibmesh/hardware-check --report "$report" a admin@b:1)
	check "it does not go on unasked" exits 1 "${run[@]}" </dev/null
	mentions "and says what it would disturb" 'OpenSM' 'nothing was changed'

	check "it passes" "${run[@]}" --yes
	mentions "each check" '^ok +'{bring-up,failover,saquery,ibv_rc_pingpong,rping,iperf3,restore}'$'
	check "there is a report" cat "$report"
	mentions "with the evidence" 'ports/1/rate:' 'PathRecord dump' 'bits/sec' 'mesh-sm\[' '^ok +restore'
	check "both hosts are as they were" each "$RIG_HOSTS" state_is_as_noted
}

case_apply() {
	require "apply succeeds" on A meshctl apply "$pair"
	check "b answers" pings A b-ib
	check "hardware-check leaves a mesh alone" exits 1 on A /usr/share/ibmesh/hardware-check --yes a b
	mentions "and says why" 'is in a mesh'
}

case_upgrade() {
	local host old id
	ping_start upgrade A b-ib -i 0.05
	for host in $RIG_HOSTS; do
		old=$(daemons "$host")
		check "$host is upgraded" on "$host" dpkg --install "$package"
		for id in $old; do
			check "daemon $id of $host ran, and was replaced" \
				on "$host" test "$id" != 0 -a ! -e "/proc/$id"
		done
	done
	check "the mesh is healthy" wait_for 60 on A meshctl status
	check "the ping goes on" ping_stop upgrade
	echo "  $ping_lost of $ping_sent pings were lost"
	check "no ping is lost" test "$ping_lost" = 0
}

case_remove() {
	check "removal succeeds" on B dpkg --purge ibmesh
	mentions "and says what is left" 'still part of a mesh'
	expect "no unit is left" '' units B
	expect "nor enabled" '' find "$(host_root B)/etc/systemd" -name '*mesh*'
	check "traffic goes on" pings A b-ib

	require "it can be installed again" on B dpkg --install "$package"
	check "and destroy then works" on B meshctl destroy --local
	check "to the full" state_is_as_noted B
}

# b is Debian still, with Debian's dnf. Its rpm database has the names that EL9 provides.
case_dnf() {
	local next=$RIG_OUT/ibmesh-next.rpm old
	require "the .deb is removed" on B dpkg --purge ibmesh
	require "the database is filled" on B rpm --install "$RIG_OUT/el9-base.rpm"
	pose_as B ID=rocky 'ID_LIKE="rhel centos fedora"' VERSION_ID=9.4 'PRETTY_NAME="Rocky Linux 9.4"'
	check "a .deb alone will not do" exits 1 scripts/install --package "$package" a b
	mentions "for such a host" 'b: needs a .rpm for x86_64'

	require "each host gets its kind" scripts/install --package "$package" --package "$rpm" a admin@b
	expect "rpm knows it" 1 on B rpm --query --queryformat '%{RELEASE}' ibmesh
	require "the two make a mesh" on A meshctl apply "$pair"

	old=$(daemons B)
	check "the same version is installed again" scripts/install --package "$rpm" b
	check "which restarts the daemons" test "$old" != "$(daemons B)"
	check "an upgrade succeeds" scripts/install --package "$next" b
	expect "and replaces the old release" 2 on B rpm --query --queryformat '%{RELEASE}' ibmesh
	check "the mesh is healthy" wait_for 60 on A meshctl status

	check "dnf removes it" on B dnf --assumeyes remove ibmesh
	expect "no unit is left" '' units B
	check "traffic goes on" pings A b-ib
}

# /usr/local holds what `cmake --install` gives.
case_two_copies() {
	on A umount --lazy /usr/local "$PWD"
	check "a hidden package is no success" exits 1 on A scripts/install --package "$package"
	mentions "and the cause is named" '/usr/local hides this package'
	check "removal succeeds" on A dpkg --remove ibmesh
	check "and spares the other copy's units" on A systemctl is-enabled meshd
	cold_ports
	cable_as "$pair"
	check "which bring the link up alone" wait_for 60 port_is A:1 Active
}

run_cases "$@"
