# shellcheck shell=bash
# rdma-core's and perftest's programs, both ways on each cable of a triangle, and what doctor says
# when they find no card.
# lab: --systemd --timeout 3000
# shellcheck source=tests/lab/guest/rdma.sh
. "$RIG/guest/rdma.sh"

set_up() {
	ring "$triangle"
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
}

# programs_work CLIENT_PORT SERVER_PORT
programs_work() {
	local from=${1%:*} to=${2%:*} program name
	name=${to,}-rdma
	check "$1: ibv_devinfo" prints PORT_ACTIVE on "$from" ibv_devinfo --ib-port "${1#*:}"
	for program in 'ibv_rc_pingpong --chk -s 9000' 'ibv_ud_pingpong --chk' 'ibv_srq_pingpong --chk -q 2'; do
		check "$1: $program" converse "$to" "$program -e -n 20 -i ${2#*:}" "$from" "$program -e -n 20 -i ${1#*:} $name"
		check "$1: with the right data" not has_line 'invalid data' "$output"
	done
	check "$1: rping" rpings "$from" "$to"
	for program in ib_{read,write,send}_bw{,' -R'}; do
		program+=' -F -n 20 -s 9000'
		check "$1: $program" converse "$to" "$program -i ${2#*:}" "$from" "$program -i ${1#*:} $name"
		mentions "$1: with a result" '^ 9000 +20 '
	done
	multicast_works "$@"
}

own_address() { on "${1%:*}" ip -4 -oneline address show "$(netdev "$1")" | awk -F '[ /]+' '{ print $4 }'; }
has_joined() { [[ $(<"$1") == *'receiving data'* ]]; }

# The receiver ends only when all the messages have come.
multicast_works() {
	local log=$RIG_OUT/mckey.log receiver
	spawn "${2%:*}" timeout 60 stdbuf -oL mckey -m 239.1.2.3 -b "$(own_address "$2")" >"$log" 2>&1
	receiver=$!
	wait_for 30 has_joined "$log"
	check "$1: mckey sends" on "${1%:*}" timeout 60 mckey -s -m 239.1.2.3 -b "$(own_address "$1")"
	wait "$receiver" || fail "$1: mckey receives" "$(<"$log")"
}

on_each_cable() {
	local ends
	for ends in A:1,B:2 B:1,C:2 C:1,A:2; do
		programs_work "${ends%,*}" "${ends#*,}"
		programs_work "${ends#*,}" "${ends%,*}"
	done
}

case_default_prefix() { on_each_cable; }

case_a_prefix_for_each_link() {
	ring "$triangle" 'subnet_prefix: per-link'
	require "apply succeeds" meshctl apply --renumber "$triangle"
	check "the prefix is in use" prints '^fec0:0000:0000:0002' on B cat "/sys/class/infiniband/$(hca B)/ports/1/gids/0"
	on_each_cable
}

case_an_sm_restarts() {
	local client server host
	spawn B rping -s -a 0.0.0.0 -V 2>"$RIG_OUT/rping.log"
	server=$!
	wait_for 30 listens B
	spawn A rping -c -a b-rdma -V 2>>"$RIG_OUT/rping.log"
	client=$!
	wait_for 30 prints 'comm rping' on A rdma resource show qp >/dev/null
	for host in A B; do on $host systemctl restart 'mesh-sm@*' && sleep 3; done
	each "A B" on systemctl kill --signal KILL 'mesh-sm@*'
	sleep 4
	local before
	before=$(rdma_bytes_sent A:1)
	sleep 1
	check "the one connection still carries" test $(($(rdma_bytes_sent A:1) - before)) -gt 20000
	expect "with no error" '' cat "$RIG_OUT/rping.log"
	check "destroy is refused" exits 1 meshctl destroy "$triangle"
	mentions "and names the connection" 'a: it has 1 RDMA connection with b'
	kill "$client" "$server"
}

as_user() { on B runuser -u admin -- "$@"; }

# fails_until_cured REGEX N COMMAND...: a user's command on B, before and after doctor's advice.
fails_until_cured() {
	check "the program fails" not as_user "${@:3}"
	cure B "$1" "$2"
	check "and then works" as_user "${@:3}"
}

case_no_provider() {
	mv "$(host_root B)"/etc/libibverbs.d/*.driver /run
	check "no card is found" prints 'No IB devices found' eval 'as_user ibv_devinfo 2>&1'
	advice_for 'has no provider'
	expect "doctor names the package" 'apt install ibverbs-providers' echo "$advice"
	check "which holds those files" prints '^Package: ibverbs-providers$' cat /var/lib/dpkg/status
	mv /run/*.driver "$(host_root B)/etc/libibverbs.d"
	is_gone 'has no provider'
	check "with them, the card is found" as_user ibv_devinfo
}

case_no_modules() {
	rmmod rdma_ucm
	fails_until_cured 'rdma_ucm is not loaded' 1 rdma-resolve c-rdma
	# Otherwise the kernel would load it as soon as a program asked for a card.
	mkdir -p /etc/modprobe.d
	echo 'blacklist ib_uverbs' >/etc/modprobe.d/verbs.conf
	rmmod rdma_ucm ib_uverbs
	fails_until_cured 'has no uverbs device' 1 ibv_devinfo
}

case_no_access() {
	local node
	node=/dev/infiniband/$(on B sh -c "grep -lx $(hca B) /sys/class/infiniband_verbs/*/ibdev" | cut -d / -f 5)
	chmod 600 "$node"
	fails_until_cured 'users may not open' 1 ibv_devinfo
	rm "$node"
	check "with no file, no card is found" prints 'No IB devices found' eval 'as_user ibv_devinfo 2>&1'
	fails_until_cured 'is not there' 1 ibv_devinfo
}

case_little_locked_memory() {
	local limits
	limits=$(host_root B)/etc/security/limits.d/rdma.conf
	echo '* - memlock 64' >"$limits"
	spawn C ib_write_bw -F -n 5 -s 1000000 -i 2 >/dev/null 2>&1
	wait_for 30 listens C
	check "the program fails" not as_user ib_write_bw -F -n 5 -s 1000000 c-rdma
	mentions "for want of memory" "Couldn't allocate MR"
	wait || true
	cure B 'may lock only'
	check "and then works" converse C 'ib_write_bw -F -n 5 -s 1000000 -i 2' B 'runuser -u admin -- ib_write_bw -F -n 5 -s 1000000 c-rdma'
}

case_a_port_that_is_held_back() {
	on B ibportstate -C "$(hca B)" -P 1 -D 0 1 width 1 >/dev/null
	cable pull B:1 && cable plug B:1 C:2 1X EDR
	await_calm
	check "the cable is not blamed" doctor_omits 'lane is bad'
	cure B 'have been turned off'
	expect "both widths are on again" 'LinkWidthEnabled:................1X or 4X' \
		eval 'on B smpquery -D portinfo 0 1 | grep LinkWidthEnabled'
	cable pull B:1 && cable plug B:1 C:2
}

case_no_detour() {
	await_calm
	cable pull A:1
	wait_for 20 goes_round A B
	check "status says that RDMA has no detour" prints '^link 1: IP has a detour through c, but RDMA has none' on A meshctl status
	echo "$output" >"$RIG_OUT/status.txt"
	check "which is so" not on A rdma-resolve b-rdma
	mend_ring
}

run_cases "$@"
