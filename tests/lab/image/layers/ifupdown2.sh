# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(ifupdown2 bridge-utils)

set_up() {
	chmod +x usr/share/ifupdown2/__main__.py
	printf '%s\n' 'auto lo' 'iface lo inet loopback' >etc/network/interfaces
	enable_unit multi-user.target networking.service
}
