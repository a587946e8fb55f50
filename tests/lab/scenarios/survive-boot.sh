# shellcheck shell=bash
# A pair on two cables, with NFS over them: standby cables, and boots and shutdowns in any order.
# lab: --systemd --with nfs --hosts 2 --timeout 500
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

pair=$RIG_OUT/pair.yaml

stop_nfs() { on B rpc.nfsd 0; }

# From fstab, on a guest that reads it.
add_mount() {
	local units
	if [[ $RIG_UDEV ]]; then
		echo 'b-ib:/ /home nfs4 retry=0,noac' >"$(host_root A)/etc/fstab"
		return
	fi
	units=$(host_root A)/etc/systemd/system
	printf '%s\n' '[Mount]' What=b-ib:/ Where=/home Type=nfs4 Options=retry=0,noac >"$units/home.mount"
	mkdir -p "$units/remote-fs.target.wants"
	ln -s ../home.mount "$units/remote-fs.target.wants"
}

# journal HOST [OPTION]...: works while it is off.
journal() {
	journalctl --quiet --directory "$(host_root "$1")/var/log/journal" --output cat "${@:2}"
}

set_up() {
	ring "$pair"
	cable_as "$pair"
	require "apply succeeds" meshctl apply "$pair"
}

before_case() { calm_or_end await_calm; }
after_case() { mend_ring; }

on_first() { leaves_by A B "$IB0" && leaves_by B A "$IB1"; }
on_second() { leaves_by A B "$IB1" && leaves_by B A "$IB0"; }

case_parallel_cables() {
	local servers=()
	spawn A rdma-byte serve && servers+=($!)
	spawn B rdma-byte serve && servers+=($!)
	check "the lower id carries" on_first
	stream_start 5000 A B b-ib 500
	wait_for 20 each "A B" listens
	check "RDMA too" reconnects_by 1 2
	cable pull A:1
	check "the other stands in for a pulled cable" reconnects_by 2 1
	check "for IP too" wait_for 20 on_second
	mend_ring
	require "traffic returns" wait_for 60 on_first
	check "and RDMA with it" reconnects_by 1 2
	cable loss A:1 100
	check "the other stands in for a silent one" reconnects_by 2 1
	check "for IP too" wait_for 20 on_second
	check "the stream is whole" stream_stop 5000
	kill "${servers[@]}"
}

# The mount has one try, so it succeeds only if it is made to wait.
case_nfs_with_a_late_card() {
	local boot since order
	cd / || return # The checkout may lie under /home, where `on` would wait for the dead mount.
	serve_nfs B
	add_mount
	host_shutdown A
	management down A
	quirks training_ms=3000
	host_boot A &
	boot=$!
	# The lab powers no host on without its card, so that goes as systemd starts.
	wait_for 60 test -s /.rig/hosts/A/pid
	unload_driver A
	require "meshd starts without its card" wait_for 60 link_is A 1 absent
	check "the host address is there" prints 10.77.0.1/32 on A ip address show mesh0
	load_driver A
	wait $boot
	quirks training_ms=20
	expect "the share is mounted at boot" from-b on A ls /home

	cable loss A:1 100
	cable loss A:2 100
	check "the daemons restart while it hangs" on A timeout 60 systemctl restart meshd 'mesh-sm@*'
	mend_ring

	since=@$EPOCHREALTIME
	host_shutdown A
	order=$(journal A --since "$since" | grep -E '^(Unmounted home|Stopping (meshd|mesh-sm))')
	check "it is unmounted before the mesh stops" prints '^Unmounted home' head -n 1 <<<"$order"
	check "the mesh's daemons then stop" has_line '^Stopping meshd' "$order"
	rm -f "$(host_root A)"/etc/{fstab,systemd/system/remote-fs.target.wants/home.mount}
	stop_nfs
	management up A
	host_boot A
}

case_absent_peer() {
	local drop_in since
	drop_in=$(host_root A)/etc/systemd/system/ibmesh-online.service.d
	mkdir -p "$drop_in"
	printf '%s\n' '[Service]' Environment=TIMEOUT=3 >"$drop_in/bound.conf"
	each "A B" host_crash
	since=@$EPOCHSECONDS
	require "the boot ends" host_boot A
	expect "no unit has failed" running on A systemctl is-system-running
	check "the journal names the neighbour" prints '\bb\b' journal A --since "$since" --identifier meshctl
	check "wait gives up" exits 1 on A meshctl wait --timeout 1
	host_boot B
	check "the mesh forms when the peer comes" on A meshctl wait --timeout 60
}

run_cases "$@"
