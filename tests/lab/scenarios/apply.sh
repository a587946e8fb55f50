# shellcheck shell=bash
# The main job: one file and one command make a mesh, and another takes it away.
# lab: --systemd --timeout 900
# shellcheck source=tests/lab/guest/shapes.sh
. "$RIG/guest/shapes.sh"

triangle=$RIG_OUT/triangle.yaml
admin_hosts='hosts: {a: {ssh: admin@a}, b: {ssh: admin@b}, c: {ssh: admin@c}}'

set_up() {
	local host
	cp examples/triangle.yaml "$triangle"
	# What was installed needs neither the source nor the build, which a reboot brings back.
	for host in $RIG_HOSTS; do on "$host" mount -t tmpfs none "$PWD"; done
	note_beginning
}

# Undoes the faults that cases stage.
after_case() {
	local host hidden
	for host in $RIG_HOSTS; do management up "$host"; done
	for hidden in /run/hidden/*; do
		[[ ! -e $hidden/file ]] || mv "$hidden/file" "$(<"$hidden/path")"
	done
}

# hide HOST PATH: takes a file away until the case ends.
hide() {
	local folder=/run/hidden/${2##*/}
	mkdir -p "$folder"
	echo "$(host_root "$1")$2" >"$folder/path"
	mv "$(<"$folder/path")" "$folder/file"
}

have_triangle() {
	[[ -e $applied && $(<$applied) == "$triangle" && $(<$cards) == plain ]] && return
	start_cold plain "$triangle"
	apply "$triangle"
}

# as_json FILTER COMMAND...: the command must succeed. Prints what the filter finds in its output.
as_json() { "${@:2}" --json >/run/answer 2>/run/progress && json "$1" /run/answer || ! cat /run/progress; }

# refused FILE PLACE KEY_WORD: apply fails, says where and why, and has changed nothing.
refused() {
	check "apply is refused" exits 1 meshctl apply "$1"
	mentions "the message names the place and the fix" "${@:2}"
	nothing_changed
}

nothing_changed() {
	check "no host has changed" each "$RIG_HOSTS" state_is_as_noted
	check "nor any port" omits ' lid=[1-9]|is_sm=1' ports
}

case_swapped_plugs() {
	topology "$RIG_OUT/swapped.yaml" 'a:2 b:2' 'b:1 c:2' 'c:1 a:1'
	start_cold plain "$RIG_OUT/swapped.yaml"
	refused "$triangle" '\ba:1\b' '\ba:2\b' '[Pp]lug|[Ss]wap|[Mm]ove'
}

case_unreachable_host() {
	start_cold plain "$triangle"
	management down C
	refused "$triangle" '\bc\b' '--limit'
}

case_refused_key() {
	start_cold plain "$triangle"
	hide B /root/.ssh/authorized_keys
	refused "$triangle" '\bb\b' '\bkey\b|ssh-copy-id'
}

case_refused_sudo() {
	topology "$RIG_OUT/admin.yaml" "$admin_hosts" 'a:1 b:2' 'b:1 c:2' 'c:1 a:2'
	start_cold plain "$triangle"
	hide B /etc/sudoers.d/admin
	refused "$RIG_OUT/admin.yaml" '\bb\b' 'sudoers|NOPASSWD'
}

case_host_without_ibmesh() {
	start_cold plain "$triangle"
	hide C /usr/local/bin/meshctl
	refused "$triangle" '\bc\b' '[Ii]nstall'
}

case_dry_run() {
	start_cold plain "$triangle"
	check "a dry run succeeds" meshctl apply --dry-run "$triangle"
	mentions "it names each host" '\ba\b' '\bb\b' '\bc\b'
	nothing_changed
}

case_triangle() {
	start_cold plain "$triangle"
	apply "$triangle" on A
	verify_mesh "$triangle"
	check "60,000 bytes pass whole between host addresses" pings A -Mdo -s60000 b-ib c-ib
}

# Prints what any write to a host's disk, or any restart of a daemon, would change.
traces() {
	find "/.rig/hosts/$1/disk" -path '*/var/log' -prune -o -printf '%P %i %C@\n'
	on "$1" systemctl show --property Id,InvocationID meshd 'mesh-sm@*'
	snapshot "$1"
}
note_traces() { traces "$1" | sort >"/run/traces.$1"; }
traces_are_as_noted() { traces "$1" | sort | diff "/run/traces.$1" -; }

case_second_apply() {
	have_triangle
	each "$RIG_HOSTS" note_traces
	ping_start during A b-ib
	expect "a second apply reports no change" false as_json .changed meshctl apply "$triangle"
	ping_stop during
	check "a running ping loses nothing" test "$ping_lost" = 0
	check "nothing is written or restarted" each "$RIG_HOSTS" traces_are_as_noted
}

link_states='[.healthy, (.links[] | .id, .state)] | map(tostring) | join(" ")'

case_status() {
	have_triangle
	expect "a host needs no file" 'true 1 up 2 up 3 up' as_json "$link_states" on B meshctl status
	check "status --local succeeds" on C meshctl status --local
	cable pull B:1
	expect "a pulled cable is shown, with a reason" 'false 1 up 2 down 3 up'$'\n'true \
		as_json "($link_states), (.links[1].reason | length > 0)" exits 1 meshctl status "$triangle"
	cable plug B:1 C:2
	check "the mesh is healthy once it is back" wait_for 60 meshctl status "$triangle"
}

case_status_through_a_busy_jump_host() {
	have_triangle
	on A sh -c 'echo MaxStartups 1 >/etc/ssh/sshd_config.d/busy.conf && systemctl restart ssh'
	printf '%s\n' 'RemoteCommand true' 'Host b c' 'ProxyJump a' >/root/.ssh/config
	check "every host is reached" meshctl status "$triangle"
	rm /root/.ssh/config
	on A sh -c 'rm /etc/ssh/sshd_config.d/busy.conf && systemctl restart ssh'
}

case_reboot_without_management() {
	local host
	have_triangle
	for host in $RIG_HOSTS; do management down "$host"; done
	each "$RIG_HOSTS" host_shutdown
	each "$RIG_HOSTS" host_boot
	require "the mesh comes back" wait_for 90 each "$RIG_HOSTS" pings {a,b,c}-ib a-ib{1,3} b-ib{1,2} c-ib{2,3}
	verify_mesh "$triangle"
}

case_limit_then_local() {
	start_cold plain "$triangle"
	echo "$triangle" >$applied
	management down C
	expect "--limit goes on without a host" true as_json .changed meshctl apply --limit a,b "$triangle"
	check "and leaves it alone" state_is_as_noted C
	check "the others reach each other" pings A b-ib
	require "--local needs no ssh" on C meshctl apply --local "$triangle"
	wait_for 60 pings C {a,b}-ib a-ib3 b-ib2
	verify_mesh "$triangle"
	management up C
	take_down
}

# The settings here are not the kernel's defaults, so only a record of them can bring them back.
case_pair_then_destroy() {
	topology "$RIG_OUT/pair.yaml" 'a:1 b:1'
	start_cold plain "$RIG_OUT/pair.yaml"
	# shellcheck disable=SC2016
	on A sh -ec 'ip link set $IB0 mtu 1500; cd /proc/sys/net/ipv4/conf/$IB0
		echo 1 >rp_filter; echo 1 >arp_announce; echo "192.0.2.99 printer # ours" >>/etc/hosts'
	note_state A
	apply "$RIG_OUT/pair.yaml" on B
	verify_mesh "$RIG_OUT/pair.yaml"
	check "/etc/hosts keeps its own lines" on A grep -x '192.0.2.99 printer # ours' /etc/hosts
	take_down
	check "a second destroy succeeds" meshctl destroy "$RIG_OUT/pair.yaml"
}

case_pair_on_two_cables() {
	shape plain '' 'a:1 b:1' 'a:2 b:2'
	take_down
}

case_line_through_sudo() {
	shape plain '' "$admin_hosts" 'a:1 b:2' 'b:1 c:2'
	check "60,000 bytes pass whole through the middle" pings A -Mdo -s60000 c-ib
	take_down
}

case_quirky_triangle() {
	shape quirky '2=datagram/4092 3=datagram/4092' 'a:1 b:2' 'b:1 c:2' 'c:1 a:2'
	check "the cable is slow" prints '1X SDR' on A cat /sys/class/infiniband/ibw0/ports/1/rate
	take_down
}

run_cases "$@"
