# shellcheck shell=bash
# NFS over RDMA from fstab, on a pair with two cables. The cases build on one another.
# lab: --guest debian13 --systemd --with nfs --hosts 2 --timeout 2000
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

pair=$RIG_OUT/pair.yaml
share=$(host_root B)/srv/share

# The share lies outside the host, so that it outlasts a reboot. The lab's disks cannot be exported.
set_up_server() {
	mkdir -p "$share" "$(host_root B)/var/lib/nfs"
	mount -t tmpfs share "$share"
	: >"$(host_root B)/var/lib/nfs/etab"
	cat >"$(host_root B)/etc/systemd/system/share.service" <<-'END'
		[Unit]
		After=network.target
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=mount -t nfsd nfsd /proc/fs/nfsd
		ExecStart=exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check,insecure 10.77.16.0/20:/srv/share
		ExecStart=rpc.mountd -N 3
		ExecStart=rpc.nfsd -N 3 --rdma=20049 --grace-time 10 --lease-time 90 2
		ExecStop=rpc.nfsd 0
		[Install]
		WantedBy=multi-user.target
	END
	on B systemctl --quiet enable share
}

set_up() {
	modprobe -a nfsd nfsv4 rpcrdma
	ring "$pair"
	cable_as "$pair"
	require "apply succeeds" meshctl apply "$pair"
	set_up_server
	host_reboot B
	echo 'b-rdma:/ /mnt nfs4 proto=rdma,port=20049,timeo=30 0 0' >"$(host_root A)/etc/fstab"
	host_reboot A
	head -c 3000000 /dev/urandom >"$RIG_OUT/data"
}

# A file goes over, arrives whole, and is read back from the server.
round_trip() {
	local name=copy.$RANDOM
	on A timeout 200 dd if="$RIG_OUT/data" of="/mnt/$name" bs=300000 conv=fsync status=none &&
		cmp "$RIG_OUT/data" "$share/$name" &&
		on A timeout 200 dd if="/mnt/$name" bs=300000 iflag=direct status=none | cmp - "$RIG_OUT/data" &&
		rm "$share/$name"
}

# carries_on PORT
carries_on() {
	local before
	before=$(rdma_bytes_sent "$1")
	round_trip && (($(rdma_bytes_sent "$1") - before >= 3000000))
}

# under_load WHAT COMMAND...: files go back and forth while that runs, and after it.
under_load() {
	local start loop pause_ms
	: >/run/busy
	{ while [[ -e /run/busy ]]; do round_trip || exit; done; } &>"$RIG_OUT/load.log" &
	loop=$!
	sleep 1
	"${@:2}"
	start=${EPOCHREALTIME/./}
	rm /run/busy
	wait "$loop" || fail "$1: no error and no wrong byte" "$(<"$RIG_OUT/load.log")"
	pause_ms=$(((${EPOCHREALTIME/./} - start) / 1000))
	check "$1: the mount goes on" round_trip
	echo "  $1: the file under way was through after $pause_ms ms"
}

case_mounted_at_boot() {
	require "fstab has mounted it" prints ' /mnt nfs4 .*proto=rdma' on A cat /proc/mounts
	check "files go by RDMA" carries_on A:1
}

case_the_server_reboots() { under_load reboot host_reboot B; }

case_the_client_reboots() {
	host_reboot A
	case_mounted_at_boot
}

freeze_master() {
	local port
	for port in A:1 B:2; do
		on "${port%:*}" grep -qx role=master "/run/mesh-sm/$(guid $port)/status" || continue
		on "${port%:*}" systemctl kill --signal STOP "mesh-sm@$(guid $port)"
		echo "$port" >/run/frozen
	done
	sleep 4
}

replug_both() { cable pull A:1 && cable pull A:2 && sleep 25 && mend_ring; }

case_a_dead_master_and_a_replug() {
	under_load 'a dead master' freeze_master
	under_load 'a replug of both cables' replug_both
	on "$(cut -d : -f 1 /run/frozen)" systemctl kill --signal KILL "mesh-sm@$(guid "$(</run/frozen)")"
}

# shellcheck disable=SC2016
connections_made() { on A awk '/xprt:.*rdma/ { print $5 }' /proc/self/mountstats; }

case_sound_connections_stay() {
	local before
	await_calm
	check "the mount works" round_trip
	before=$(connections_made)
	under_load 'a restart of every daemon' each 'A B' on systemctl restart 'mesh-sm@*' meshd
	under_load 'a failure of the other cable' fail_and_mend "$(idle_port)"
	expect "its connection is the same" "$before" connections_made
}

fail_and_mend() { cable pull "$1" && sleep 3 && mend_ring; }

# It stays on the cable that it has, so each fault is struck where it is.
idle_port() { if carries_on A:1; then echo A:2; else echo A:1; fi; }

# fails_over WHAT VERB [PERCENT]
fails_over() {
	local spare
	require "the mesh is calm" forget_flaps 'A B'
	spare=$(idle_port)
	under_load "$1" cable "$2" "A:$((3 - ${spare#*:}))" "${@:3}"
	check "the other cable carries it" carries_on "$spare"
	mend_ring
}

case_either_cable_fails() {
	for _ in 1 2 3; do
		fails_over 'a pulled cable' pull
		fails_over 'a silent cable' loss 100
	done
}

# The card sees nothing wrong, as it has nothing to send. The server is slow because its exports
# are not cached, and the daemon that knows them is stopped.
case_a_failure_while_an_answer_is_awaited() {
	local spare start
	require "the mesh is calm" forget_flaps 'A B'
	spare=$(idle_port)
	on B sh -ec 'pkill -STOP rpc.mountd; exportfs -f'
	on A timeout 200 touch /mnt/awaited &
	sleep 0.3
	cable loss "A:$((3 - ${spare#*:}))" 100
	start=${EPOCHREALTIME/./}
	on B pkill -CONT rpc.mountd
	check "the request succeeds" wait $!
	echo "  it was answered after $(((${EPOCHREALTIME/./} - start) / 1000)) ms"
	mend_ring
	on A umount /mnt
	on B systemctl stop share
}

run_cases "$@"
