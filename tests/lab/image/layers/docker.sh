# shellcheck shell=bash disable=SC2034 # for layer.sh
packages=(docker.io)

set_up() {
	local program
	for program in ip{,6}tables{,-restore,-save}; do
		ln -s xtables-nft-multi "usr/sbin/$program"
	done
	# The guest's disk is an overlay already, and it has no group for Docker's socket.
	mkdir -p etc/docker etc/systemd/system/docker.socket.d
	echo '{"storage-driver": "vfs"}' >etc/docker/daemon.json
	printf '%s\n' '[Socket]' SocketGroup=root >etc/systemd/system/docker.socket.d/lab.conf
}
