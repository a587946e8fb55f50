# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(netpipe-openmpi openmpi-bin)

# libfabric needs it.
set_up() { ln -s ../libpsm1/libpsm_infinipath.so.1.16 usr/lib/x86_64-linux-gnu/libpsm_infinipath.so.1; }
