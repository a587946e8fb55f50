# shellcheck shell=bash
# A ring of five, beside FRR: the longest gap in a 10 ms ping around a failure, and the idle cost.
# lab: --systemd --with bird2 --with frr --hosts 5 --timeout 1800
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

bfd_ms=100

case_on_infiniband() { compare; }

run_cases "$@"
