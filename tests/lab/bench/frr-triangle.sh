# shellcheck shell=bash
# A triangle, beside FRR: the pause at a failure, on idle hosts and on busy ones, and the idle cost.
# lab: --systemd --with frr --hosts 3 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

bfd_ms=50 tightest_bfd_ms=10
[[ -z $RIG_REAL_TIME ]] || bfd_ms=50 tightest_bfd_ms=25

case_ibmesh_on_infiniband() { measure_ibmesh infiniband; }
case_frr_on_infiniband() { measure_frr infiniband $bfd_ms all_rows; }
case_frr_at_its_tightest() { measure_frr infiniband $tightest_bfd_ms single_failures; }
case_ibmesh_on_ethernet() { measure_ibmesh ethernet; }
case_frr_on_ethernet() { measure_frr ethernet $bfd_ms all_rows; }

run_cases "$@"
