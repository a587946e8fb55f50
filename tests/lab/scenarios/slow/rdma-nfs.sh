# shellcheck shell=bash
# NFS over RDMA from fstab, on a pair with two cables. The cases build on one another.
# lab: --guest debian13 --systemd --with nfs --hosts 2 --memory 1800 --timeout 2000
# shellcheck source=tests/lab/guest/nfs.sh
. "$RIG/guest/nfs.sh"

pair=$RIG_OUT/pair.yaml patience=200000

set_up() {
	ring "$pair"
	mend_ring
	require "apply succeeds" meshctl apply "$pair"
	serve_share 10.77.16.0/20
}

# It stays on the cable that it has, so each fault is struck where it is.
busy_port() { if [[ $(mount_port) == ibw0/1 ]]; then echo A:1; else echo A:2; fi; }
idle_port() { if [[ $(busy_port) == A:1 ]]; then echo A:2; else echo A:1; fi; }

case_mounted_at_boot() {
	require "fstab has mounted it" prints ' /mnt nfs4 .*proto=rdma' on A cat /proc/mounts
	check "files go by it" round_trip
}

case_the_server_reboots() { under_load reboot $patience host_reboot B; }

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
	under_load 'a dead master' 5000 freeze_master
	under_load 'a replug of both cables' $patience replug_both
	on "$(cut -d : -f 1 /run/frozen)" systemctl kill --signal KILL "mesh-sm@$(guid "$(</run/frozen)")"
}

fail_and_mend() { cable pull "$1" && sleep 3 && mend_ring; }

stall_server() {
	on B sh -ec 'pkill -STOP rpc.mountd; exportfs -f; sleep 8; pkill -CONT rpc.mountd'
}

case_sound_connections_stay() {
	local before
	await_calm
	check "the mount works" round_trip
	before=$(connections_made)
	under_load 'a restart of every daemon' $patience each 'A B' on systemctl restart 'mesh-sm@*' meshd
	under_load 'a failure of the other cable' 5000 fail_and_mend "$(idle_port)"
	under_load 'a slow server' $patience stall_server
	expect "its connection is the same" "$before" connections_made
}

# fails_over VERB PERCENT COMMAND...: the command is given that fault of the busy cable.
fails_over() {
	local spare
	require "the mesh is calm" forget_flaps 'A B'
	spare=$(idle_port)
	"${@:3}" cable "$1" "$(busy_port)" ${2:+"$2"}
	expect "the other cable carries it" "$spare" busy_port
	mend_ring
}

case_either_cable_fails() {
	for _ in 1 2 3; do
		fails_over pull '' under_load 'a pulled cable' 5000
		fails_over loss 100 under_load 'a silent cable' 5000
	done
}

case_a_failure_while_an_answer_is_awaited() {
	fails_over loss 100 while_awaited 'one request' 5000 'touch /mnt/awaited'
}

# The server must first recall the file from A. It sends that by the dead connection, and only once.
case_another_reader() {
	local start
	host_reboot A
	require "the mesh is calm" await_calm
	under_load 'a pulled cable' 5000 cable pull "$(busy_port)"
	on A cp /root/data /mnt/shared
	start=${EPOCHREALTIME/./}
	check "a program on the server reads the right bytes" timeout 50 cmp /run/data "$share/shared"
	echo "  it waited $(ms_since "$start") ms"
	mend_ring
}

while_saturated() {
	local start
	on A dd if=/dev/zero of=/mnt/large bs=200M count=1 oflag=direct status=none &
	rig_poll=0.01 wait_for 20 test -s "$share/large"
	"$@"
	start=${EPOCHREALTIME/./}
	check "the write succeeds" wait $!
	echo "  done after $(ms_since "$start") ms"
	expect "and is whole" $((200 << 20)) stat --format %s "$share/large"
	on A rm /mnt/large
}

# It has no bound: a client with every slot in use can send nothing, and may wait for its own timeout.
case_a_failure_under_one_large_write() { fails_over loss 100 while_saturated; }

run_cases "$@"
