# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(curl dma)
