# shellcheck shell=bash
# A ring of eight, beside FRR: the pause at a failure, and the idle cost.
# lab: --systemd --with frr --hosts 8 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

bfd_ms=50 tightest_bfd_ms=20
[[ -z $RIG_REAL_TIME ]] || bfd_ms=100 tightest_bfd_ms=50

case_ibmesh_on_infiniband() { measure_ibmesh infiniband; }
case_frr_on_infiniband() { measure_frr infiniband $bfd_ms all_rows; }
case_frr_at_its_tightest() { measure_frr infiniband $tightest_bfd_ms single_failures; }
case_ibmesh_on_ethernet() { measure_ibmesh ethernet; }
case_frr_on_ethernet() { measure_frr ethernet $bfd_ms all_rows; }

run_cases "$@"
