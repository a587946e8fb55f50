# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(openvswitch-switch)

# The package makes this link as it is configured.
set_up() { ln -s /usr/lib/openvswitch-switch/ovs-vswitchd usr/sbin/ovs-vswitchd; }
