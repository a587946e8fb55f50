# shellcheck shell=bash
# For scenarios about one cable and its subnet managers, without systemd. Includes mesh.sh.
# Each case has two hosts to itself, $a and $b, and as many run at once as there are pairs.
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

a=A b=B sm_logs=$RIG_OUT
# The process id of the SM on each port.
declare -A sm_pid

# sm_start PORT [OPTION]...: starts mesh-sm. Its log is $sm_logs/PORT.log.
sm_start() {
	local directory=/.rig/sm.$1
	[[ -d $directory ]] || mkdir "$directory"
	: >"$directory/status"
	RUNTIME_DIRECTORY=$directory spawn "${1%:*}" mesh-sm --guid "$(guid "$1")" "${@:2}" \
		2>>"$sm_logs/$1.log"
	sm_pid[$1]=$!
}

# opensm_start PORT [OPTION]...: starts an OpenSM that remembers no earlier case.
opensm_start() {
	local directory=/.rig/opensm.$1.$BASHPID.$RANDOM
	mkdir "$directory"
	OSM_CACHE_DIR=$directory OSM_TMP_DIR=$directory spawn "${1%:*}" opensm --guid "$(guid "$1")" \
		--log_file "$sm_logs/$1.opensm.log" "${@:2}" >/dev/null
	sm_pid[$1]=$!
}

# sm_end PORT SIGNAL: ends either kind of SM, and gives its exit status.
sm_end() {
	kill "-$2" "${sm_pid[$1]}"
	wait "${sm_pid[$1]}" 2>/dev/null
}
sm_kill() { sm_end "$1" KILL || true; }

# says PORT REGEX: a line of mesh-sm's status file matches.
says() { has_line "$2" "$(<"/.rig/sm.$1/status")"; }

# leads PORT PEER: both are Active, and name PORT as their SM.
leads() {
	port_shows "$1" '^Active lid=([0-9]+) sm_lid=([0-9]+) ' &&
		((BASH_REMATCH[1] == BASH_REMATCH[2])) &&
		port_shows "$2" "^Active lid=[0-9]+ sm_lid=${BASH_REMATCH[1]} "
}

# settled MASTER STANDBY: both run mesh-sm, and agree with the ports on who is master.
settled() {
	leads "$1" "$2" && says "$1" '^role=master' && says "$1" '^reason=the link is Active' &&
		says "$2" '^reason=the peer is master'
}
settled_either_way() { settled "$1" "$2" || settled "$2" "$1"; }

# two_sms MASTER STANDBY [OPTION]...: cables them, and starts the master first, with the options.
two_sms() {
	cable plug "$1" "$2"
	sm_start "$1" "${@:3}"
	wait_for 30 leads "$1" "$2"
	sm_start "$2"
	wait_for 30 settled "$1" "$2"
}

# addresses: brings up IPoIB on port 1 of both hosts.
addresses() {
	ipoib_up "$a:1" 10.0.0.1/30
	ipoib_up "$b:1" 10.0.0.2/30
}

# sa_works: each kernel gets a path from the SA, which also takes working multicast for ARP.
sa_works() {
	wait_for 30 on "$a" rdma-resolve 10.0.0.2 >/dev/null 2>&1 &&
		wait_for 30 on "$b" rdma-resolve 10.0.0.1 >/dev/null 2>&1
}

# index HOST: prints 0 for A, 1 for B, ...
index() { echo $(($(printf %d "'$1") - 65)); }

# ipv6_works: finding a link-local neighbour takes a group that one end creates and the other joins.
ipv6_works() {
	wait_for 20 has_link_local "$a" && wait_for 20 has_link_local "$b" &&
		pings "$a" "$(printf 'fe80::21b:0:0:%x01%%ib0' $(($(index "$b") + 1)))"
}

# has_link_local HOST: it is usable only after a second or two of checking for duplicates.
has_link_local() { [[ $(on "$1" ip -6 address show dev ib0 scope link -tentative) ]]; }

# times_down PORT: prints how often its link has gone down.
times_down() { on "${1%:*}" cat "/sys/class/infiniband/$(hca "$1")/ports/${1#*:}/counters/link_downed"; }

before_case() {
	local port
	for port in "$a:1" "$a:2" "$b:1" "$b:2"; do
		cable pull "$port" 2>/dev/null || true
		port_reset "$port"
		: >"$sm_logs/$port.log"
	done
	trap end_jobs EXIT
}

end_jobs() {
	local ids
	mapfile -t ids <<<"$(jobs -p)"
	kill -KILL "${ids[@]}" 2>/dev/null || true
	wait 2>/dev/null
}

after_case() {
	local host
	for host in "$a" "$b"; do
		printf '%s\n' 'link set ib0 down' 'address flush dev ib0' | on "$host" ip -batch -
	done
}

check_diagnose() {
	ports | grep "^[$a$b]"
	tail -n 12 "$sm_logs/$a":?.log "$sm_logs/$b":?.log
}

# run_cases_on_pairs [NAME]...: as run_cases. Each pair takes the next case that none has begun.
run_cases_on_pairs() {
	local names=("$@") hosts name pair passed=0
	(($#)) || mapfile -t names < <(sed -n 's/^case_\([a-z0-9_]*\)().*/\1/p' "$0")
	read -ra hosts <<<"$RIG_HOSTS"
	for ((pair = 0; pair < ${#hosts[@]} / 2; pair++)); do
		a=${hosts[2 * pair]} b=${hosts[2 * pair + 1]}
		for name in "${names[@]}"; do
			(set -o noclobber && : >"/.rig/case.$name") 2>/dev/null || continue
			check_failures=/.rig/failures.$name
			run_cases "$name" >"/.rig/case.$name" 2>&1 && : >"/.rig/passed.$name"
			grep -Ev ' Killed |^[01] passed' "/.rig/case.$name"
		done &
	done
	wait
	for name in "${names[@]}"; do
		[[ ! -e /.rig/passed.$name ]] || ((++passed))
	done
	echo "$passed passed, $((${#names[@]} - passed)) failed"
	((passed == ${#names[@]}))
}
