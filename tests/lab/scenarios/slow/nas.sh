# shellcheck shell=bash
# A triangle, and the NAS d on an Ethernet cable to each of a and b. It gets only what apply prints.
# The cases build on one another.
# lab: --systemd --hosts 4 --with nfs --timeout 1500
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

managed='A B C' script=$RIG_OUT/nas.sh

write_file() {
	topology "$triangle" "hosts: {a: {}, b: {}, c: {}, d: {managed: false$1}}" \
		'a:1 b:2' 'b:1 c:2' 'c:1 a:2' 'a:3 d:1' 'b:3 d:2'
}

is_healthy() {
	wait_for 30 prints 'dev eth1' on D ip route get "$(mesh_address A)" &&
		{ wait_for 60 meshctl status "$triangle" >/dev/null || meshctl status "$triangle"; }
}

set_up() {
	ethernet plain {A,B}:3 D:{1,2}
	write_file ''
	cable_as "$triangle"
}

case_without_an_address() {
	check "plan succeeds" meshctl plan "$triangle"
	mentions "and says who is cut off" '^d has no address, so c cannot reach it.*address: 10.77.0.4'
}

case_the_printed_script() {
	write_file ', address: 10.77.0.4'
	require "apply succeeds" meshctl apply "$triangle"
	mentions "with the settings" 'd is not managed: give its port eth1 .* jumbo frames' 'On TrueNAS'
	sed -n '/^#!/,/^$/p' <<<"$output" >"$script"

	on D sysctl -q net.ipv4.conf.all.rp_filter=1
	grep ' dev eth' "$script" | on D sh -e
	check "with only its ports set up, status fails" wait_for 30 prints '^d: it answers on its cables, but' \
		meshctl status "$triangle"
	install "$script" "$(host_root D)/etc/rc.local"
	on D systemctl --quiet add-wants multi-user.target rc-local # The layer nfs has no generator to do it.
	require "the script runs" on D systemctl start rc-local
	check "every host reaches it" wait_for 10 each "$managed" pings -W1 -Mdo -s1472 d-ib
	check "the mesh is healthy" is_healthy
	check "and metrics say so" prints '^ibmesh_unmanaged_reachable\{peer="d"\} 1' on C meshctl metrics
	check "b is answered by its own cable" prints 'dev eth2' on D ip route get "$(mesh_address B)"
}

mount_share() { on "$1" mount -t nfs4 d-ib:/ /mnt; }

# writes HOST: a file that is read back from the server's own disk.
writes() {
	on "$1" sh -ec "head -c 300000 /dev/urandom >$RIG_OUT/data.$1; timeout 60 dd if=$RIG_OUT/data.$1 of=/mnt/$1 conv=fsync status=none" &&
		cmp "$RIG_OUT/data.$1" <(on D cat "/srv/share/$1")
}

# outlives WHAT HOSTS MOST_MS COMMAND...
outlives() {
	local host
	for host in $2; do ping_start "$host" "$host" d-ib; done
	"${@:4}"
	check "the mounts outlive $1" each "$2" writes
	for host in $2; do
		check "the ping from $host goes on" ping_stop "$host"
		echo "  $1: $host paused $ping_gap_ms ms"
		check "after at most $3 ms" test "$ping_gap_ms" -le "$3"
	done
}

case_failures() {
	serve_nfs D
	require "each host mounts" each "$managed" mount_share
	require "and writes" each "$managed" writes

	# The lab's one kernel tells the second end of a cable a second late.
	outlives 'a pulled cable' "$managed" 1500 cable pull A:3
	check "status fails" exits 1 meshctl status "$triangle"
	mentions "for that cable" '^4 .* down .* via b ' '^link 4: a:eth3 has no link'
	check "and for nothing else" not grep -E '^[a-d]: ' <<<"$output"
	cable plug A:3 D:1
	require "the mesh is healthy again" is_healthy

	outlives 'a silent cable' "$managed" 3000 cable loss A:3 100
	cable loss A:3 0
	require "the mesh is healthy again" is_healthy

	on A umount /mnt
	outlives 'the death of a' 'B C' 1500 host_crash A
	host_boot A
	check "the mesh is healthy again" is_healthy
	each 'B C' on umount /mnt
	on D rpc.nfsd 0
}

case_boot_with_the_nas_off() {
	host_crash D
	host_reboot B
	check "a neighbour's boot has not waited for it" omits 'does not answer' on B journalctl -b -u ibmesh-online
	check "though that unit has run" on B systemctl is-active ibmesh-online
	echo 'd-ib:/ /mnt nfs4 _netdev 0 0' >>"$(host_root C)/etc/fstab"
	check "a host that mounts from it waits" exits 1 on C meshctl wait --boot --timeout 3
	mentions "for it" 'd does not answer at 10.77.0.4'
	host_boot D
	check "until it has booted and run its script" on C meshctl wait --boot --timeout 30
}

run_cases "$@"
