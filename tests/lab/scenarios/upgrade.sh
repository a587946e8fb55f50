# shellcheck shell=bash
# From the package of the last release to this one, host by host and under traffic: first a triangle
# that took a host over, and then a ring of four, which that release routes by BIRD.
# The cases build on one another. tests/lab/build-old-release and the target `deb` make the packages.
# lab: --systemd --hosts 4 --with bird2 --with ifupdown --timeout 900
# shellcheck source=tests/lab/guest/pauses.sh
. "$RIG/guest/pauses.sh"

file=$RIG_OUT/mesh.yaml
records=(var/lib/ibmesh/{plan,ledger,taken-over}.json)

# install_release HOST old|new
install_release() { on "$1" dpkg --install "$RIG_OUT/$2.deb"; }

# runs_release HOST old|new: its meshd and both its SMs are running that package's programs.
runs_release() {
	# shellcheck disable=SC2016
	on "$1" sh -ec 'set -- $(pidof meshd mesh-sm); test $# = 3
		for id; do cmp "/proc/$id/exe" "$0/$(cat "/proc/$id/comm")"; done' "$RIG_OUT/$2/usr/sbin"
}

# Gives a take-over a unit, a file, addresses and a route to displace.
set_up_a_by_hand() {
	cat >"$(host_root A)/etc/network/interfaces.d/ib" <<-END
		auto $(netdev A:1)
		iface $(netdev A:1) inet static
		  address 192.168.1.1/30
		  up ip address add 10.77.0.1/32 dev lo
		  up ip route add 10.77.0.2 via 192.168.1.2
	END
	# OpenSM starts with that target, which nothing else in the lab wants.
	on A systemctl --quiet add-wants multi-user.target network-online.target
	on A systemctl --quiet enable --now opensm
	on A ifup "$(netdev A:1)"
	wait_for 60 prints '^2044$' on A cat "/sys/class/net/$(netdev A:1)/mtu" >/dev/null
	cp "$(host_root A)/etc/network/interfaces.d/ib" /run/stanzas
}

set_up() {
	local release
	require "the old package is built; else run tests/lab/build-old-release" \
		cp build/old-release.deb "$RIG_OUT/old.deb"
	cp build/dev/ibmesh.deb "$RIG_OUT/new.deb"
	for release in old new; do
		dpkg-deb --fsys-tarfile "$RIG_OUT/$release.deb" |
			tar -x --one-top-level="$RIG_OUT/$release" --no-same-owner ./usr/sbin
	done
	each "$RIG_HOSTS" remove_staged_copy
	require "the old package is installed" each "$RIG_HOSTS" install_release old
	local RIG_HOSTS='A B C'
	ring "$file"
	cable_as "$file"
	set_up_a_by_hand
	each "$RIG_HOSTS" note_state
}

# keep_json old|new COMMAND [ARGUMENT]...: runs it on a, and keeps what it prints.
keep_json() { on A meshctl "${@:2}" --json >>"$RIG_OUT/$1/$2.json"; }

# Every program's and command's help, with each line after the name of what printed it.
all_help() {
	# shellcheck disable=SC2016
	on A sh -ec 'commands=$(meshctl --help | sed -n "/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p")
		for program in meshctl meshd mesh-sm; do $program --help | sed "s/^/$program|/"; done
		for command in $commands; do meshctl $command --help | sed "s/^/meshctl $command|/"; done'
}

# keep_interface old|new: keeps what a's release prints about a healthy mesh, and about itself.
keep_interface() {
	keep_json "$1" plan "$file" && keep_json "$1" status && keep_json "$1" doctor &&
		keep_json "$1" events && keep_json "$1" destroy --dry-run &&
		on A meshctl metrics >"$RIG_OUT/$1/metrics" &&
		on A dpkg --listfiles ibmesh >"$RIG_OUT/$1/files" &&
		all_help >"$RIG_OUT/$1/help"
}

# upgrade HOST
upgrade() {
	require "$1 takes the new package" install_release "$1" new
	check "and runs its daemons" runs_release "$1" new
	require "the mesh is calm" await_calm
}

runs_local_commands() {
	# shellcheck disable=SC2016
	on "$1" sh -ec 'meshctl status --local; meshctl doctor --local; meshctl metrics; meshctl wait
		meshctl apply --local --dry-run "$0"' "$file"
}

# Only A has the new release.
check_mixed_releases() {
	check "each host's own commands work" each "$RIG_HOSTS" runs_local_commands
	check "the new apply refuses" exits 1 on A meshctl apply "$file"
	mentions "and names an old host, with the step to take" '\bb\b.*another release of ibmesh.*install the same version'
	check "the old apply refuses" exits 1 on B meshctl apply "$file"
	mentions "and names the new host, with the step to take" '\ba\b.*another release of ibmesh.*install the same version'
}

case_old_triangle() {
	local RIG_HOSTS='A B C'
	require "the old release takes a over" keep_json old apply --take-over "$file"
	check "it leaves a record" cat "$(host_root A)/var/lib/ibmesh/taken-over.json"
	mentions "of all that it displaced" opensm interfaces.d/ib '192\.168\.1\.1/30' '10\.77\.0\.2/32'
	check "its daemons run" each "$RIG_HOSTS" runs_release old
	require "the mesh is calm" await_calm
	check "it describes itself" keep_interface old
	(cd "$(host_root A)" && sha256sum "${records[@]}") >/run/old-records
}

case_triangle_host_by_host() {
	local RIG_HOSTS='A B C'
	check "the packages differ" not runs_release A new
	flows_start "AB BC CA" 20
	stream_start 5000 A B "$(mesh_address B)" 512
	upgrade A
	check_mixed_releases
	upgrade B
	upgrade C
	flows_lost_nothing "AB BC CA"
	check "the stream is whole" stream_stop 5000
	check "the new release describes itself" keep_interface new
}

case_reboot() {
	local RIG_HOSTS='A B C'
	each "$RIG_HOSTS" host_reboot
	check "every host reaches every other at once" each "$RIG_HOSTS" pings_all
	check "OpenSM stays displaced" not on A pidof opensm
	require "the mesh is calm" await_calm
	check "it describes links that it has seen come up" keep_interface new
	check "apply succeeds" on C meshctl apply "$file"
	mentions "with nothing to do" 'Nothing was changed'
}

case_destroy_from_old_records() {
	local RIG_HOSTS='A B C'
	check "the records are still the old release's" \
		env --chdir "$(host_root A)" sha256sum --check /run/old-records
	require "destroy succeeds" keep_json new destroy
	check "each host is as it was" wait_for 30 each "$RIG_HOSTS" state_is_as_noted
	check "and so are a's stanzas" cmp /run/stanzas "$(host_root A)/etc/network/interfaces.d/ib"
}

case_old_ring() {
	check "the new release describes a take-over" keep_json new apply --take-over --dry-run "$file"
	require "the old package is back" each "A B C" install_release old
	cable pull C:1
	ring "$file"
	mend_ring
	require "the old release applies" on A meshctl apply --take-over "$file"
	check "and runs BIRD" each "$RIG_HOSTS" on systemctl is-active ibmesh-bird
	require "the mesh is calm" await_calm
	sleep 6 # That release returns while OSPF is still spreading the costs.
}

ring_pairs='AB CD AC BD'

case_ring_host_by_host() {
	flows_start "$ring_pairs" 20
	stream_start 5000 A C "$(mesh_address C)" 200
	upgrade A
	check "each host's own commands work" each "$RIG_HOSTS" runs_local_commands
	upgrade B
	upgrade C
	upgrade D
	check "status finds the mesh healthy" on A meshctl status
	mentions "and says that an apply is due" 'BIRD' 'meshctl apply'
	flows_lost_nothing "$ring_pairs"
	check "the stream is whole" stream_stop 5000
}

case_ring_leaves_bird() {
	flows_start "$ring_pairs" 10
	require "apply succeeds" keep_json new apply "$file"
	check "no BIRD is left" each "$RIG_HOSTS" on sh -c '! pidof bird'
	check "status no longer asks for it" omits BIRD on A meshctl status
	flows_lost_nothing "$ring_pairs"
}

# These print, for what was kept in a folder, one line for each thing that a user may rely on.
json_keys() {
	# shellcheck disable=SC2016
	json 'paths as $path | "json \(input_filename | split("/")[-1]) " +
		($path | map(if type == "number" then "[]" else "." + . end) | add) +
		" \(getpath($path) | type)"' "$1"/*.json
}

metric_names() {
	awk -F '[{,]' '/^# TYPE / { print "metric", substr($0, 8) }
		/^[a-z]/ { for (i = 2; i <= NF; i++) { sub(/=.*/, "", $i); print "label", $1, $i } }' "$1/metrics"
}

unit_names() { sed -n 's|.*/systemd/system/|unit |p' "$1/files"; }

# A flag counts where a line begins with it or the usage lists it, and not where prose mentions it.
flags() {
	awk -F '|' '{ print "command", $1; text = substr($0, length($1) + 2) }
		text ~ /^Usage:/ || match(text, /^ +-[-a-z]+(, *-[-a-z]+)*/) && (text = substr(text, 1, RLENGTH)) {
			count = split(text, words, /[][ ,|]+/)
			for (i = 1; i <= count; i++) if (words[i] ~ /^-/) print "flag", $1, words[i]
		}' "$1/help"
}

# interface_of old|new
interface_of() {
	local list
	for list in json_keys metric_names unit_names flags; do $list "$RIG_OUT/$1"; done | sort -u
}

case_interface_is_kept() {
	interface_of old >"$RIG_OUT/old.txt"
	interface_of new >"$RIG_OUT/new.txt"
	check "the old release's interface was read" cat "$RIG_OUT/old.txt"
	mentions "in all its parts" '^json plan.json .links\[].endpoints\[].lid number$' \
		'^json '{apply,destroy}'.json .changed boolean$' '^json status.json .links\[].state string$' \
		'^json doctor.json .findings\[].code string$' '^metric ibmesh_link_state gauge$' \
		'^label ibmesh_link_state peer$' '^unit meshd.service$' '^flag meshctl apply --take-over$' \
		'^flag mesh-sm --guid$' '^flag meshd --version$'
	echo "  the old release has" "$(cut -d ' ' -f 1 "$RIG_OUT/old.txt" | uniq -c | xargs)"
	expect "the new one has all of it" '' comm -23 "$RIG_OUT/old.txt" "$RIG_OUT/new.txt"
}

run_cases "$@"
