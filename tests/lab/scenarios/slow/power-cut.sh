# shellcheck shell=bash
# The power fails after each rename of an apply in turn, on a host with a kernel and a disk of its own.
# lab: --guest debian13 --apart --hosts 2 --timeout 1200
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

set_up() {
	local mtu
	for mtu in 3000 4000; do
		printf '%s\n' 'medium: ethernet' "mtu: $mtu" 'links: [[a:eth0, b:eth1], [b:eth0, a:eth1]]' >"$RIG_OUT/$mtu.yaml"
	done
	host_boot A
	require "a first apply succeeds" on A meshctl apply --local /.rig/out/3000.yaml
}

# The file system's journal is written first, so that the renames last and only unsynced data does not.
cut_power() {
	on A sh -ec 'echo unsynced >/root/draft; mv /root/draft /root/unsynced; sync /root'
	host_crash A
	host_boot A
	expect "unsynced data is lost" 0 on A stat --format %s /root/unsynced
}

# stops_after RENAME MTU: fails if the apply makes fewer.
stops_after() {
	on A sh -c ": >/run/trace; { strace --follow-forks --output /run/trace --trace rename \
		--inject rename:signal=STOP:when=$1 meshctl apply --local /.rig/out/$2.yaml; echo ended >>/run/trace; } &"
	rig_poll=0.5 require "the apply stops or ends" wait_for 120 on A grep -E 'stopped by SIGSTOP|^ended' /run/trace
	[[ $output == *SIGSTOP* ]]
}

# Prints the MTU of the stored plan's links and of their interfaces, once if all agree.
mtu_in_force() {
	on A sh -c 'cat /sys/class/net/eth[01]/mtu; grep -Po "\"mtu\": \K[0-9]+" /var/lib/ibmesh/plan.json' | sort -u
}

case_in_the_middle_of_apply() {
	local rename=0 old=3000 new=4000 outcomes=''
	while stops_after $((++rename)) "$new"; do
		cut_power
		require "the host is set up" prints 10.77.0.1/32 on A ip address show mesh0
		require "by one whole plan" mtu_in_force
		case $output in
		"$old") outcomes+=' old' ;;
		"$new") outcomes+=' new' ;;
		*) fail "it is the old one or the new" "$output" ;;
		esac
		check "and no file is damaged" omits damaged on A journalctl --boot --unit meshd
		require "the next apply finishes" on A meshctl apply --local "/.rig/out/$new.yaml"
		expect "with the new plan" "$new" mtu_in_force
		old=$new new=$((7000 - new))
	done
	echo "  the plan after each cut:$outcomes"
	check "the cuts fell on both sides of the change" has_line 'old.* new' "$outcomes"
}

run_cases "$@"
