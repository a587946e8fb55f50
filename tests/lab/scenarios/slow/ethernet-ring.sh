# shellcheck shell=bash
# From cold ports to a running ring of five on Ethernet, and back.
# lab: --systemd --hosts 5 --timeout 1200
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

case_ring() {
	ethernet plain {A,B,C,D,E}:{1,2}
	live_and_leave
}

run_cases "$@"
