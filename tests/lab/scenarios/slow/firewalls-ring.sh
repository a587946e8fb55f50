# shellcheck shell=bash
# As firewalls, on a ring of four.
# lab: --guest debian13 --systemd --hosts 4 --with ufw=A --with firewalld=B --with docker=C --timeout 1800
# shellcheck source=tests/lab/scenarios/slow/firewalls.sh
. "$RIG/scenarios/slow/firewalls.sh"
