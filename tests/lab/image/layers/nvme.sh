# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(fio nvme-cli)

# Only fio's plotting tools need it, and it would take a while to compile.
set_up() { rm -f usr/bin/python3; }
