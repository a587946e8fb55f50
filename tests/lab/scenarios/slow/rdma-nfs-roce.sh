# shellcheck shell=bash
# The failures of rdma-nfs.sh on two Ethernet cables, with soft-RoCE as their cards.
# lab: --guest debian13 --systemd --no-hcas --with nfs --hosts 2 --timeout 1200
roce=yes
# shellcheck source=tests/lab/scenarios/slow/rdma-nfs.sh
. "$RIG/scenarios/slow/rdma-nfs.sh" either_cable_fails a_failure_while_an_answer_is_awaited
