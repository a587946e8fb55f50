# shellcheck shell=bash
# Changing a mesh that is in use, and an apply that is cut short, raced or out of disk.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

pair=$RIG_OUT/pair.yaml triangle=$RIG_OUT/triangle.yaml edited=$RIG_OUT/edited.yaml
triangle_links=('a:1 b:2' 'b:1 c:2' 'c:1 a:2')

set_up() {
	topology "$pair" 'a:1 b:2'
	topology "$triangle" "${triangle_links[@]}"
	note_state C
	cable_as "$triangle"
}

apply() { require "apply ${*##*/} succeeds" meshctl apply "$@"; }
plan_of() { echo "$(host_root "$1")/var/lib/ibmesh/plan.json"; }

# new_suffix SUFFIX [LINE]...: an edit that changes every host's plan and /etc/hosts, and no route.
new_suffix() { topology "$edited" "suffix: $1" "${@:2}" "${triangle_links[@]}"; }

have_triangle() { [[ -e $(plan_of C) ]] || apply "$triangle"; }

# undisturbed COMMAND...: a ping from a to b loses nothing meanwhile.
undisturbed() {
	ping_start steady A 10.77.0.2 -i 0.05
	"$@"
	ping_stop steady
	check "a's ping to b loses none of $ping_sent" test "$ping_lost" = 0
}

# Each host's plan can be read, and its /etc/hosts has one whole block beside its own lines.
nothing_is_torn() {
	local host
	for host in $RIG_HOSTS; do
		expect "$host has a whole plan" 3 json .format "$(plan_of "$host")"
		expect "$host has a whole /etc/hosts" 3 \
			grep -cE '^127\.0\.0\.1|^# .*(BEGIN|END)' "$(host_root "$host")/etc/hosts"
	done
}

# As when its disk was cloned from b's.
case_a_copied_plan_renames_no_host() {
	apply "$pair"
	install -D "$(plan_of B)" "$(plan_of C)"
	meshctl discover --update "$pair" c >"$edited"
	rm -r "$(dirname "$(plan_of C)")"
	expect "b keeps its id, and c gets its own" 'a=1 b=2 c=3' \
		json '[.hosts[] | "\(.name)=\(.id)"] | join(" ")' <(meshctl plan --json "$edited")
}

case_add_a_host() {
	apply "$pair"
	undisturbed apply "$triangle"
	check "the new host is reached" pings A c-ib
	expect "the topology before is kept" '2 hosts, 1 link, routing: static' \
		on B sh -c 'meshctl plan /etc/ibmesh/topology.previous.yaml | head -n 1'
}

case_killed_at_each_rename() {
	local n
	have_triangle
	for n in 2 3 4; do
		new_suffix "-k$n"
		check "the agent dies at rename $n" exits 1 on B strace -f -o /dev/null -e trace=rename \
			-e "inject=rename:signal=KILL:when=$n" meshctl apply --local "$edited"
		nothing_is_torn
	done
	check "status finds that hosts differ" exits 1 meshctl status "$edited"
	mentions "and names them" '^a: holds another topology' '^b: meshd has not' '^c: holds another'
	apply "$edited"
	check "the next apply converges" pings B {a,c}-k4
}

has_suffix() { [[ $(<"$(plan_of "$1")") == *"\"$2\""* ]]; }

case_killed_with_a_host_crashing() {
	local id
	have_triangle
	new_suffix -cut
	setsid meshctl apply "$edited" &>/dev/null &
	id=$!
	disown
	wait_for 120 has_suffix A -cut
	kill -KILL -- "-$id"
	host_crash C
	check "a host finishes its commit alone" wait_for 60 pings A a-cut
	nothing_is_torn
	check "status answers without the host" exits 1 meshctl status "$edited"
	mentions "and names it" '^c: is unreachable' '^1 .* up ' '^2 .* down '
	host_boot C
	apply "$edited"
	check "the next apply converges" pings C {a,b}-cut
}

case_two_at_once() {
	local first=0 second=0
	have_triangle
	new_suffix -two
	meshctl apply "$edited" &>/run/first &
	meshctl apply "$edited" &>/run/second || second=$?
	wait $! || first=$?
	check "one wins and one is refused" test $((first + second)) = 1
	check "with the reason" grep 'another apply, drain or destroy is running' /run/first /run/second
	check "the mesh is as the winner made it" meshctl status "$edited"
}

refused_for_disk() {
	check "apply fails" exits 1 meshctl apply "$edited"
	mentions "it names the host and the cause" "b: cannot write .*$1"
	check "no host has the new plan" not grep -l -e -disk "$(plan_of A)" "$(plan_of C)"
	check "the old plan is kept" on B cmp /run/plan.json /var/lib/ibmesh/plan.json
}

case_full_and_read_only_disk() {
	have_triangle
	new_suffix -disk
	on B sh -ec 'cp -a /var/lib/ibmesh /run/saved; cp /run/saved/plan.json /run
		mount -t tmpfs -o size=64k disk /var/lib/ibmesh; cp -a /run/saved/. /var/lib/ibmesh
		! cat /dev/zero >/var/lib/ibmesh/filler 2>/dev/null'
	refused_for_disk 'No space'
	on B sh -ec 'umount /var/lib/ibmesh; mount --bind -o ro /etc/ibmesh /etc/ibmesh'
	refused_for_disk 'Read-only'
	on B umount /etc/ibmesh
}

case_ssh_over_the_mesh() {
	have_triangle
	new_suffix -far 'hosts: {a: , b: {ssh: 10.77.0.2}, c: {ssh: 10.77.16.9}}'
	management down A
	check "apply works over the mesh" on A meshctl apply "$edited"
	check "destroy is refused" exits 1 on A meshctl destroy
	mentions "it points to --local" '^error: b: .*--local' '^error: c: .*--local'
	sed -i '$d' "$edited"
	check "so is dropping the cable that ssh uses" exits 1 on A meshctl apply "$edited"
	mentions "it names the address" '^error: c: .*10\.77\.16\.(9|10).*--local'
	management up A
}

case_move_a_cable_and_renumber() {
	have_triangle
	topology "$edited" 'hosts: [a, b, c]' 'a:1 b:2' 'c:1 a:2'
	check "an edit that would renumber is refused" exits 1 meshctl apply "$edited"
	mentions "with the id that avoids it" 'id: 3'
	undisturbed apply "$edited" --renumber
	check "the live link has its new LIDs" prints '^C:1 Active lid=3 ' ports
	check "the dropped cable has no SM" prints '^B:1 .* is_sm=0' ports
	expect "nor any address" '' on B ip -4 -oneline address show "$IB0"

	topology "$edited" 'a:1 b:2' 'b:1 c:1'
	cable pull C:1
	cable pull B:1
	cable plug B:1 C:1
	undisturbed apply "$edited"
	check "the moved cable carries traffic" pings A c-ib
}

case_remove_a_host() {
	have_triangle
	check "a file that lacks a host is refused" exits 1 meshctl apply "$pair"
	mentions "with the way to mean it" '--remove c'
	undisturbed apply "$pair" --remove c
	check "the host is as it was" state_is_as_noted C
	check "its name is gone" not on A getent hosts c-ib

	topology "$edited" 'hosts: {a: , b: {managed: false}}' 'a:1 b:2'
	management down B
	apply "$edited" --remove b
	mentions "an unreachable one is only warned of" '^warning: b: is unreachable'
}

run_cases "$@"
