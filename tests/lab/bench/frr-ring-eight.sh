# shellcheck shell=bash
# A ring of eight, beside FRR: the pause at a failure, and the idle cost.
# lab: --systemd --with frr --hosts 8 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

# A packet each way every millisecond, over seven cables, would take all of the guest's one CPU.
bfd_ms=50
[[ $RIG_REAL_TIME ]] || flow_ms=4

case_infiniband() { measure infiniband; }
case_ethernet() { measure ethernet; }

run_cases "$@"
