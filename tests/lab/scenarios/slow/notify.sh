# shellcheck shell=bash
# Messages about faults, by a real mail program on each host of a triangle, and to a web server.
# lab: --systemd --with mail --timeout 1500
# shellcheck source=tests/lab/guest/neighbours.sh
. "$RIG/guest/neighbours.sh"

posts=/run/posts

set_up_host() {
	on "$1" sh -ec 'mkdir -p /var/mail /var/spool/dma /etc/dma; touch /var/mail/root /etc/aliases /etc/dma/dma.conf
		chown mail:mail /var/mail/root /var/spool/dma; chmod 660 /var/mail/root; chgrp mail /usr/sbin/dma'
	sed 's|^url=.*|url=http://192.0.2.1/cgi-bin/hook|' examples/notify.d/webhook |
		install -m 700 /dev/stdin "$(host_root "$1")/etc/ibmesh/notify.d/webhook"
}

set_up() {
	mkdir -p /run/www/cgi-bin
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' "head -c \$CONTENT_LENGTH >>$posts" 'printf "Status: 204\r\n\r\n"' |
		install /dev/stdin /run/www/cgi-bin/hook
	/.rig/busybox httpd -p 192.0.2.1:80 -h /run/www
	each "$RIG_HOSTS" set_up_host
	ring "$triangle"
	cable_as "$triangle"
	require "apply succeeds" meshctl apply "$triangle"
}

before_case() { : >$posts && truncate --size 0 /.rig/hosts/?/root/var/mail/root; }

mails() { cat /.rig/hosts/?/root/var/mail/root; }
subjects() { mails | sed -n 's/^Subject: //p' | sort; }

# told SECONDS REGEX: a mail with that subject comes in time.
told() { rig_poll=1 require "a mail says: $2" wait_for "$1" prints "$2" subjects; }

case_a_test_message() {
	check "it is sent" on B meshctl notify --test
	told 10 'this is a test'
	expect "and posted" 'test b' json '.kind + " " + .host' $posts
}

case_a_cable_with_bad_hooks_beside() {
	local host
	for host in $RIG_HOSTS; do
		printf '#!/bin/sh\nsleep 999\n' | install /dev/stdin "$(host_root "$host")/etc/ibmesh/notify.d/a-hangs"
		printf '#!/bin/sh\nexit 3\n' | install /dev/stdin "$(host_root "$host")/etc/ibmesh/notify.d/b-fails"
	done
	cable pull B:1
	sleep 27
	expect "nothing is said before 30 s" '' subjects
	told 8 'link 2 \(b:1 - c:2\) is down'
	check "the mail" mails
	echo "$output" >"$RIG_OUT/mail.txt"
	mentions "says it all" '^Cause: ' '^Traffic: IP between b and c goes by link 1 to a, then link 3 to c$' \
		'^Next failure: link 1 would cut off b; link 3 would cut off c; a would cut off [bc]$' '^Fix: check the cable'
	mend_ring
	told 45 'link 2 .* works again'
	sleep 23
	expect "there was one mail for each" 2 grep -c . <<<"$(subjects)"
	expect "and one post" $'fault 2\nrecovered 2' json '"\(.kind) \(.link)"' $posts
	examine 0
	mentions "doctor names the bad hooks" 'a-hangs did not end within 20 s' 'b-fails ended with status 3'
	check "none is left running" not pgrep -f 'sleep 999'
	expect "and no unit has failed" '' each "$RIG_HOSTS" on systemctl list-units --failed --no-legend
	rm /.rig/hosts/?/root/etc/ibmesh/notify.d/{a-hangs,b-fails}
}

case_a_cable_that_flaps() {
	for _ in {1..8}; do cable loss A:1 100 && sleep 3 && mend_ring && sleep 5; done
	expect "it is told once" 1 grep -c 'link 1' <<<"$(subjects)"
	told 45 'link 1 .* works again'
}

case_the_sender_dies() {
	local sender
	sender=$(json '.hosts | min_by(.started).host' "/proc/$(</.rig/hosts/A/pid)/root/run/ibmesh/states.json")
	sender=$(tr 123 ABC <<<"${sender: -1}")
	host_crash "$sender"
	told 40 "${sender,} has a fault"
	host_boot "$sender"
	told 60 "${sender,} works again"
	expect "its cables had no mails of their own" 2 grep -c . <<<"$(subjects)"
}

case_a_host_that_is_cut_off() {
	cable pull C:1 && cable pull C:2
	sleep 40
	mend_ring
	sleep 135 # The host that died before has had a relapse, whose end takes two minutes.
	expect "each part has told of the other, and of each end" \
		"$(printf 'ibmesh: %s\n' {a,b,c}' '{'has a fault','works again'})" subjects
}

case_a_drained_host_may_be_away() {
	require "drain succeeds" on C meshctl drain --local
	host_shutdown C
	sleep 36
	expect "nothing is said" '' subjects
}

run_cases "$@"
