# shellcheck shell=bash
# A ring of five, beside FRR: the pause at a failure, and the idle cost.
# lab: --systemd --with frr --hosts 5 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

bfd_ms=50

case_infiniband() { measure infiniband; }
case_ethernet() { measure ethernet; }

run_cases "$@"
