# shellcheck shell=bash
# A full mesh of four, beside FRR: the pause at a second failure, and the idle cost.
# lab: --systemd --with frr --hosts 4 --ports 3 --memory 2048 --timeout 3000
# shellcheck source=tests/lab/guest/rival.sh
. "$RIG/guest/rival.sh"

chords=('a:3 c:3' 'b:3 d:3')
bfd_ms=50

case_infiniband() { measure infiniband; }
case_ethernet() { measure ethernet; }

run_cases "$@"
