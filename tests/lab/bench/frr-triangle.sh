# shellcheck shell=bash
# A triangle, beside FRR: the pause at a failure, on idle hosts and on busy ones, and the idle cost.
# lab: --systemd --with frr --hosts 3 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

bfd_ms=50 tightest_bfd_ms=10
[[ -z $RIG_REAL_TIME ]] || tightest_bfd_ms=''

case_infiniband() { measure infiniband; }
case_ethernet() { measure ethernet; }
case_busy() { measure_busy infiniband; }

run_cases "$@"
