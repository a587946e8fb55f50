# shellcheck shell=bash
# From cold ports to a running mesh and back, on a triangle of two Ethernet cables and one of
# InfiniBand. The other shapes and media are in slow/ethernet-shapes.
# lab: --systemd --timeout 600
# shellcheck source=tests/lab/guest/media.sh
. "$RIG/guest/media.sh"

case_mixed_triangle() {
	ethernet plain B:1 C:{1,2} A:2
	live_and_leave
}

run_cases "$@"
