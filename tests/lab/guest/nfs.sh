# shellcheck shell=bash
# For scenarios in which A mounts a share of B's by RDMA, with default options. Includes rdma.sh.
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

share=$(host_root B)/srv/share

# roce_cards PORT...: Ethernet ports with soft-RoCE as their cards, also after a reboot. Every host sees
# every device, so the names of those and of their interfaces must be unique.
roce_cards() {
	local port name
	ethernet plain "$@"
	for port; do
		name=${port/:/}
		cat >"$(host_root "${port%:*}")/etc/systemd/system/card$name.service" <<-END
			[Unit]
			Before=meshd.service
			[Service]
			Type=oneshot
			ExecStart=ip link set $(netdev "$port") name eth$name up
			ExecStart=rdma link add card$name type rxe netdev eth$name
			[Install]
			WantedBy=multi-user.target
		END
		on "${port%:*}" systemctl --quiet enable --now "card$name"
	done
}

# serve_share CLIENT: the share lies outside the host, so that it outlasts a reboot. The lab's disks
# cannot be exported.
serve_share() {
	modprobe -a nfsd nfsv4 rpcrdma
	mkdir -p "$share" "$(host_root B)/var/lib/nfs"
	mount -t tmpfs share "$share"
	: >"$(host_root B)/var/lib/nfs/etab"
	cat >"$(host_root B)/etc/systemd/system/share.service" <<-END
		[Unit]
		After=network.target
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=mount -t nfsd nfsd /proc/fs/nfsd
		ExecStart=exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check,insecure $1:/srv/share 10.77.0.1:/srv/share
		ExecStart=rpc.mountd -N 3
		ExecStart=rpc.nfsd -N 3 --rdma=20049 --grace-time 10 --lease-time 90 2
		ExecStop=rpc.nfsd 0
		[Install]
		WantedBy=multi-user.target
	END
	on B systemctl --quiet enable share
	host_reboot B
	echo 'b-rdma:/ /mnt nfs4 proto=rdma,port=20049 0 0' >"$(host_root A)/etc/fstab"
	host_reboot A
	head -c 3000000 /dev/urandom >/run/data
	cp /run/data "$(host_root A)/root/data"
}

# A file goes over, arrives whole, and is read back from the server.
round_trip() {
	# shellcheck disable=SC2016
	on A timeout 200 sh -ec 'dd if=/root/data of=$0 bs=300000 conv=fsync status=none
		dd if=$0 bs=300000 iflag=direct status=none | cmp - /root/data; rm $0' "/mnt/copy.$RANDOM"
}

# Prints the device and port that the kernel has the mount's connection on, as ibw0/1. One that has
# ended is still listed for a while, but with no queue pair.
mount_port() {
	printf 'resource show %s\n' qp cm_id | on A rdma -b - | awk '
		/ type RC state RTS / { for (i = 3; i < NF; i++) if ($i == "lqpn") live[$2, $(i + 1)] }
		/ state CONNECT .* dst-addr [0-9.]+:20049/ && ($2, $6) in live { print $2 }'
}

# shellcheck disable=SC2016
connections_made() { on A awk '/xprt:.*rdma/ { print $5 }' /proc/self/mountstats; }

ms_since() { echo $(((${EPOCHREALTIME/./} - $1) / 1000)); }

# under_load WHAT MS COMMAND...: files go back and forth while that runs, and one more after it. None
# may take longer than MS, a pause included.
under_load() {
	local loop start longest
	: >/run/busy
	for (( ; ; )); do
		[[ -e /run/busy ]] || loop=last
		start=${EPOCHREALTIME/./}
		round_trip || exit
		ms_since "$start"
		[[ ${loop-} != last ]] || exit 0
	done >/run/times 2>"$RIG_OUT/load.log" &
	loop=$!
	sleep "1.$((RANDOM % 10))"
	"${@:3}"
	rm /run/busy
	wait "$loop" || fail "$1: no error and no wrong byte" "$(<"$RIG_OUT/load.log")"
	longest=$(sort -n /run/times | tail -n 1)
	check "$1: no file takes over $2 ms" test "$longest" -le "$2"
	echo "  $1: files took from $(sort -n /run/times | head -n 1) to $longest ms"
}

# while_awaited WHAT MS 'COMMAND' FAULT...: the fault strikes while that command on A only awaits answers,
# so that its card sees nothing wrong. The server is slow because its exports are not cached, and the
# daemon that knows them is stopped.
while_awaited() {
	local start request took
	on B sh -ec 'pkill -STOP rpc.mountd; exportfs -f'
	on A timeout 200 sh -c "$3" &
	request=$!
	sleep 0.8
	"${@:4}"
	start=${EPOCHREALTIME/./}
	on B pkill -CONT rpc.mountd
	check "$1: it succeeds" wait "$request"
	took=$(ms_since "$start")
	echo "  $1: done after $took ms"
	check "$1: it takes no more than $2 ms" test "$took" -le "$2"
}
