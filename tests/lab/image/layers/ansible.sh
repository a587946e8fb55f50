# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(ansible-core apt python3-apt)

set_up() { mkdir -p var/lib/apt/lists/partial var/cache/apt/archives/partial; }
