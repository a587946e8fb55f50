# shellcheck shell=bash
# Drains and guests' networks on a ring of four, and then with a cable across it. Links 2
# and 4 are Ethernet. The cases build on one another.
# lab: --systemd --hosts 4 --ports 3 --timeout 1500
# shellcheck source=tests/lab/guest/living.sh
. "$RIG/guest/living.sh"

all_pairs=(AB AC AD BC BD CD)

is_healthy() { wait_for 60 meshctl status "$file" >/dev/null || meshctl status "$file"; }
drained() { meshctl status --json "$file" | json '[(.hosts[] | select(.drained).name), (.links[] | select(.drained).id)]'; }

set_up() {
	ethernet plain B:1 C:2 D:1 A:2
	ring "$file" "$(hosts_with_networks)"
	mend_ring
	each "$RIG_HOSTS" add_guest
	each "$RIG_HOSTS" note_state
	require "apply succeeds" meshctl apply "$file"
	mentions "and says that the guests are cut off" 'forwarding is off on br0'
	each "$RIG_HOSTS" forward_for_guests
}

# The guests' pause is printed.
guests_outlive_each_cable() {
	local port
	check "guests and hosts reach each other" each "$RIG_HOSTS" guest_reaches_all
	for port in A:1 B:1; do
		guests_ping_start guests "${port%:*}" "$(tr AB BC <<<"${port%:*}")"
		cable loss $port 100
		sleep 1
		check "they still do without $port" each "$RIG_HOSTS" guest_reaches_all
		ping_stop guests
		echo "  the guests paused for $ping_gap_ms ms"
		mend_ring
		wait_for 30 link_is A 1 steady && wait_for 30 link_is B 2 steady
		sleep 3
	done
	require "the mesh is healthy again" is_healthy
}

# drain_and_pull ID PORT PORT
drain_and_pull() {
	watch_pairs "${all_pairs[@]}"
	require "drain succeeds" meshctl drain --file "$file" --link "$1"
	cable pull "$2"
	sleep 3
	cable plug "$2" "$3"
	require "the cable comes back" is_healthy
	expect "and is still drained" "[$1]" drained
	require "undrain succeeds" meshctl undrain --file "$file" --link "$1"
	sleep 2
	nothing_was_lost "${all_pairs[@]}"
}

case_guests_on_a_ring() { guests_outlive_each_cable; }
case_cable_of_a_ring() { drain_and_pull 2 B:1 C:2; }

case_a_cable_across() {
	cable plug A:3 C:3
	echo '  - [a:3, c:3]' >>"$file"
	guests_ping_start guests B D
	require "apply succeeds" meshctl apply "$file"
	ping_stop guests
	expect "the guests lose nothing" 0 echo "$ping_lost"
	guests_outlive_each_cable
	drain_and_pull 1 A:1 B:2
}

case_host() {
	watch_pairs BD AB AD
	require "drain succeeds" meshctl drain --file "$file" c
	check "it still answers" pings C a-ib b-ib d-ib
	check "its metrics show it" prints '^ibmesh_host_drained 1$' on C meshctl metrics
	check "the only other way is not drained too" exits 1 meshctl drain --file "$file" a
	host_crash C
	sed -i '1i suffix: -ib' "$file"
	require "apply goes on without it" meshctl apply "$file"
	mentions "with a warning" 'warning: c cannot be reached, and is left out since it is drained'
	check "it cannot be undrained while it is off" exits 1 meshctl undrain --file "$file" c
	host_boot C
	require "it comes back" is_healthy
	expect "and is still drained" '["c"]' drained
	require "undrain succeeds" meshctl undrain --file "$file" c
	nothing_was_lost BD AB AD
}

case_damaged_list() {
	require "drain succeeds" meshctl drain --file "$file" --link 5
	echo '{"ser' >"$(host_root A)/var/lib/ibmesh/drains.json"
	host_reboot A
	check "status names the host" wait_for 90 prints '^a: it has missed a change in what is drained' \
		eval "meshctl status $file || true"
	require "apply succeeds" meshctl apply "$file"
	check "and has drained the cable there again" wait_for 10 not leaves_by A C "$(netdev A:3)"
}

case_bad_arguments() {
	local words
	for words in nobody '--link 9' 'a --link 1' '' 'a b' '--link x'; do
		# shellcheck disable=SC2086
		check "drain $words is refused" exits 2 meshctl drain --file "$file" $words
	done
	expect "nothing has changed" '[5]' drained
}

case_destroy() {
	on B sysctl -q net.ipv4.conf.br0.forwarding=0
	require "destroy succeeds" meshctl destroy "$file"
	check "a host that never rebooted is as it began" state_is_as_noted B
}

run_cases "$@"
