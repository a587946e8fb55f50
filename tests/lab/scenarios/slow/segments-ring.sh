# shellcheck shell=bash
# As segments, on a ring of four, where a and c are not neighbours and d is on no guests' segment.
# lab: --systemd --hosts 4 --with ifupdown2=A --timeout 1800
# shellcheck source=tests/lab/scenarios/slow/segments.sh
. "$RIG/scenarios/slow/segments.sh"
