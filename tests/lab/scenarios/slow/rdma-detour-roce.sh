# shellcheck shell=bash
# rdma-detour.sh on Ethernet cables, with soft-RoCE as their cards too.
# lab: --guest debian13 --systemd --no-hcas --with nfs --timeout 3000
roce=yes
# shellcheck source=tests/lab/scenarios/slow/rdma-detour.sh
. "$RIG/scenarios/slow/rdma-detour.sh" "$@"
