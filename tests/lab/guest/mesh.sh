# shellcheck shell=bash
# For scenarios about a whole mesh. Includes check.sh. A topology's host a is the lab's host A.
# shellcheck source=tests/lab/guest/check.sh
. "$RIG/guest/check.sh"

# topology FILE LINE...: writes a topology. A line such as 'a:1 b:2' is a link; any other is copied.
# A link between the lab's Ethernet ports names their interfaces, and its comment the ports.
# In $RIG_OUT, every host sees the file.
topology() {
	local line others='' links='' one other
	for line in "${@:2}"; do
		if [[ $line =~ ^([a-z]:[1-8])\ ([a-z]:[1-8])$ ]]; then
			one=${BASH_REMATCH[1]} other=${BASH_REMATCH[2]}
			line="[$one, $other]"
			! is_ethernet "${one^}" ||
				line="{endpoints: [$(endpoint "${one^}"), $(endpoint "${other^}")], medium: ethernet} # $line"
			links+="  - $line"$'\n'
		else
			others+=$line$'\n'
		fi
	done
	printf '%slinks:\n%s' "$others" "$links" >"$1"
}

# endpoint PORT: prints it as a topology file spells it.
endpoint() {
	local host=${1%:*}
	if is_ethernet "$1"; then echo "${host,}:$(netdev "$1")"; else echo "${1,}"; fi
}

# cable_as FILE [WIDTH SPEED]: plugs each link that the file writes as [a:1, b:2], and waits for it.
cable_as() {
	local line port plugged=()
	while read -r line; do
		[[ ${line^^} =~ \[([A-Z]:[1-8]),\ *([A-Z]:[1-8])\] ]] || continue
		plugged+=("${BASH_REMATCH[1]}")
		cable plug "${BASH_REMATCH[@]:1}" "${@:2}" || return
	done <"$1"
	for port in "${plugged[@]}"; do
		is_ethernet "$port" || wait_for 60 not port_is "$port" Down || return
	done
}

# cold_ports: pulls every cable, and has every port forget what an SM told it.
cold_ports() {
	local host port
	for host in $RIG_HOSTS; do
		for ((port = 1; port <= RIG_PORTS; port++)); do
			cable pull "$host:$port" 2>/dev/null || true
			port_reset "$host:$port" || return
		done
	done
}

# quirks NAME=VALUE...: sets the module's parameters; README.md says when each takes effect.
quirks() {
	local setting
	for setting; do
		printf '%s\0' "${setting#*=}" >"/sys/module/ibwire/parameters/${setting%%=*}" || return
	done
}

# each HOSTS COMMAND [ARGUMENT]...: runs `COMMAND HOST ARGUMENT...` for the hosts, all at once.
each() {
	local host ids=() id status=0
	for host in $1; do
		"$2" "$host" "${@:3}" &
		ids+=($!)
	done
	for id in "${ids[@]}"; do
		wait "$id" || status=$?
	done
	return "$status"
}

# pings HOST [-OPTION]... TARGET...: each target answers one ping. Write options as -s60000.
pings() {
	local options=() host=$1
	shift
	while [[ $1 == -* ]]; do options+=("$1") && shift; done
	# shellcheck disable=SC2016
	on "$host" sh -c 'options=$1 status=0; shift
		for target; do
			ping -n -q -c 1 -W 5 $options "$target" >/dev/null || { echo "$0 cannot ping $target"; status=1; }
		done; exit $status' "$host" "${options[*]}" "$@"
}

# ping_start NAME HOST TARGET [OPTION]...: starts a ping every 10 ms, and waits for its first answer.
ping_start() {
	: >"/.rig/ping.$1"
	spawn "$2" ping -n -D -i 0.01 "${@:4}" "$3" >>"/.rig/ping.$1" 2>&1
	echo $! >"/.rig/ping.$1.pid"
	wait_for 30 grep -q 'bytes from' "/.rig/ping.$1"
}

# ping_stop NAME: sets ping_sent, ping_lost and ping_gap_ms, the longest time between two answers.
# It waits up to 5 s for one more answer, and fails if none comes: the figures then fall short.
ping_stop() {
	local log=/.rig/ping.$1 status=0 id
	wait_for 5 ping_answered_since "$log" "$EPOCHREALTIME" || status=$?
	id=$(<"$log.pid")
	kill "$id"
	wait "$id" 2>/dev/null || true
	# shellcheck disable=SC2034 # for the caller
	read -r ping_sent ping_lost ping_gap_ms < <(awk -F '[][]|icmp_seq=| ttl=' '
		/bytes from.* time=/ && !/DUP/ {
			if (!answers++) first = $4
			else if ($2 - time > gap) gap = $2 - time
			time = $2
			if ($4 + wraps < last - 32768) wraps += 65536
			if ($4 + wraps > last) last = $4 + wraps
		}
		END { printf "%d %d %d\n", last - first + 1, last - first + 1 - answers, gap * 1000 }' "$log")
	return "$status"
}

ping_answered_since() {
	tail -n 20 "$1" | awk -F '[][]' -v since="$2" '/bytes from/ && $2 > since { n++ } END { exit !n }'
}

# stream_start PORT FROM TO ADDRESS [KIB_PER_SECOND]: starts a TCP stream from one host to another.
# With $sender_netns, the sender runs in that namespace of its host.
stream_start() {
	local log=/.rig/stream.$1 receiver
	: >"$log"
	spawn "$3" tcp-stream receive "$1" >>"$log" 2>&1
	receiver=$!
	spawn "$2" ${sender_netns:+ip netns exec "$sender_netns"} tcp-stream send "$4" "$1" "${@:5}" >>"$log" 2>&1
	echo "$! $receiver" >"$log.pid"
	wait_for 60 test -s "$log" && has_line '^connected$' "$(<"$log")" || ! cat "$log"
}

# stream_stop PORT: prints its size and longest gap, and fails unless all of it arrived unchanged.
stream_stop() {
	local log=/.rig/stream.$1 sender receiver status=0
	read -r sender receiver <"$log.pid"
	kill "$sender" || status=$?
	wait "$sender" || status=$?
	wait "$receiver" || status=$?
	tail -n +2 "$log"
	return "$status"
}

# snapshot HOST: prints all that ibmesh may change on a host, in a form fit for diff. Left out is
# what comes and goes by itself: interface indexes, carrier, IPv6's link-local routes, and services
# that D-Bus starts on demand. So is a broadcast address, which the kernel has whether named or not.
snapshot() {
	# shellcheck disable=SC2016
	on "$1" sh -c '
		printf "%s\n" "address show" "route show table all" "rule show" | ip -4 -oneline -batch -
		printf "%s\n" "route show table all" "rule show" | ip -6 -oneline -batch -
		cd /sys/class/net && grep -s "" */mtu */mode */flags
		cd /proc/sys/net && grep -rs "" ipv4/conf ipv4/ip_forward ipv4/fib_multipath* \
			ipv4/neigh/ib* ipv6/conf/*/forwarding ipv6/conf/*/disable_ipv6
		cd / && grep -H "" etc/hosts
		find etc/systemd etc/ibmesh etc/modules-load.d etc/sysctl.d etc/NetworkManager var/lib/ibmesh \
			! -type d ! -path etc/ibmesh/notify.d/mail 2>/dev/null
		[ ! -d /run/systemd/system ] || systemctl list-units --plain --no-legend --type=service \
			--state=active,activating,failed | awk "{ print \$1, \$3 }"' |
		sed -E '/(fe80|ff00)::/d; /^(systemd-(hostnamed|logind)|NetworkManager-dispatcher)\.service /d
			s/^[0-9]+: //; s/(dead |linkdown )+//; s/ brd [0-9.]+ / /' | sort
}

# note_state HOST, state_is_as_noted HOST: the second fails with the differences between snapshots.
note_state() { snapshot "$1" >"/run/before.$1"; }
state_is_as_noted() { snapshot "$1" | diff "/run/before.$1" -; }

# remove_staged_copy HOST: the lab's own ibmesh would hide a package.
remove_staged_copy() {
	find "$(host_root "$1")/usr/local" \( -name 'mesh*' -o -name 'ibmesh*' \) -prune -exec rm -r {} +
}

# json FILTER [FILE]: prints what jq finds, strings bare. jq is slow to start: ask for much at once.
json() { jq --raw-output --compact-output "$@"; }
