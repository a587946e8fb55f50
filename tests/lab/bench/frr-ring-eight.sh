# shellcheck shell=bash
# A ring of eight, beside FRR: the longest gap in a 10 ms ping around a failure, and the idle cost.
# lab: --systemd --with bird2 --with frr --hosts 8 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

bfd_ms=100

case_on_infiniband() { compare infiniband; }
case_on_ethernet() { compare ethernet; }

run_cases "$@"
