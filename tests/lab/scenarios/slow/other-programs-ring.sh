# shellcheck shell=bash
# As other-programs, on a ring of four.
# lab: --systemd --hosts 4 --with wireguard --with iptables-legacy --timeout 1200
# shellcheck source=tests/lab/scenarios/other-programs.sh
. "$RIG/scenarios/other-programs.sh"
