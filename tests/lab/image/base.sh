# shellcheck shell=bash disable=SC2154 # prepare sets the variables
# The guest's base system. What its packages' scripts would do is done here by hand.

system_packages=('?essential' busybox-static dbus kmod mawk netbase openssh-server procps sudo
	systemd systemd-sysv udev)
# What ibmesh's package depends on, and so the lab's tools.
library_packages=(libibmad5 libibumad3 libmnl0 libopensm9 libosmcomp5 libosmvendor5 libstdc++6)
# For scenarios, and for a person at the demo's shell.
tool_packages=(ibverbs-providers ibverbs-utils infiniband-diags iperf3 iproute2 iputils-ping jq less nano
	nftables opensm perftest rdmacm-utils strace tcsh)

set_up_base() {
	mkdir -p .rig/{old,out} mnt usr/local/{bin,sbin} var/log/journal var/lib/dpkg/updates
	ln -s mawk usr/bin/awk
	ln -s which.debianutils usr/bin/which
	rm -rf var/{run,lock}
	ln -s /run /run/lock var
	chmod u+s usr/bin/ping
	cp usr/share/libc-bin/nsswitch.conf usr/share/base-files/profile etc
	printf '127.0.0.1\tlocalhost\n::1\tlocalhost\n' >etc/hosts
	ldconfig -r .
}

set_up_users() {
	local id=900 name
	cp usr/share/base-passwd/passwd.master etc/passwd
	cp usr/share/base-passwd/group.master etc/group
	for name in bird ceph frr frrvty messagebus netdev polkitd sshd systemd-journal systemd-network; do
		echo "$name:*:$id:$id::/nonexistent:/usr/sbin/nologin" >>etc/passwd
		echo "$name:*:$((id++)):" >>etc/group
	done
	sed -i '/^frrvty:/s/$/frr/' etc/group
	echo 'admin:*:1900:1900::/home/admin:/usr/bin/tcsh' >>etc/passwd
	echo 'admin:*:1900:' >>etc/group
	echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >etc/sudoers.d/admin
	chmod 440 etc/sudoers etc/sudoers.d/admin
	for name in auth account password session session-noninteractive; do
		echo "${name%-*} required pam_unix.so" >"etc/pam.d/common-$name"
	done
	mkdir -p etc/security/limits.d
	echo '* - memlock unlimited' >etc/security/limits.d/rdma.conf
	# These hide the real machine's, where the project lies in /root.
	touch root/.{bashrc,bash_profile}
}

# The choices are those that an emulated CPU is quickest at.
set_up_ssh() {
	mkdir -m 700 root/.ssh
	ssh-keygen -q -t ecdsa -N '' -C lab -f etc/ssh/ssh_host_ecdsa_key
	ssh-keygen -q -t ecdsa -N '' -C lab -f root/.ssh/id_ecdsa
	cp root/.ssh/{id_ecdsa.pub,authorized_keys}
	echo "* $(<etc/ssh/ssh_host_ecdsa_key.pub)" >etc/ssh/ssh_known_hosts
	cp usr/share/openssh/sshd_config etc/ssh
	printf '%s\n' 'HostKey /etc/ssh/ssh_host_ecdsa_key' 'UsePAM no' >etc/ssh/sshd_config.d/lab.conf
	printf '%s\n' 'KexAlgorithms ecdh-sha2-nistp256' 'IdentityFile ~/.ssh/id_ecdsa' \
		'UpdateHostKeys no' 'GSSAPIAuthentication no' >etc/ssh/ssh_config.d/lab.conf
	# Forks for each connection, and does not load itself again. A newer sshd always does.
	[[ -e usr/lib/openssh/sshd-session ]] || echo 'SSHD_OPTS=-r' >etc/default/ssh
	sed -i '/^ExecStartPre=/d' lib/systemd/system/ssh.service
}

# Only the units named here start. All others, opensm among them, can be started or enabled.
set_up_units() {
	local units=lib/systemd/system wants=etc/systemd/system/multi-user.target.wants path
	for path in "$units"/{sysinit,sockets,timers,multi-user,local-fs}.target.wants/*; do
		case ${path##*/} in
		dbus.* | systemd-journald.s* | systemd-journald-dev-log.socket) ;;
		systemd-journal-flush.* | systemd-modules-load.* | systemd-sysctl.*) ;;
		systemd-tmpfiles-setup.* | systemd-user-sessions.*) ;;
		systemd-udev*) [[ $udev ]] || rm "$path" ;;
		*) rm -f "$path" ;;
		esac
	done
	mkdir -p $wants etc/systemd/journald.conf.d
	# There is no network manager to pull network.target in.
	ln -s /$units/{ssh.service,network.target,remote-fs.target} $wants
	ln -s /$units/ssh.service etc/systemd/system/sshd.service
	# Each daemon-reload reads all that the default target and its fallbacks lead to.
	ln -sf multi-user.target $units/default.target
	rm -rf $units/systemd-remount-fs.service \
		$units/{runlevel?.target*,{rescue,graphical,getty}.target.wants,initrd*}
	find lib/systemd/system-generators ! -type d ${udev:+! -name systemd-fstab-generator} -delete
	# The rest would empty a /tmp that may hold the test.
	find usr/lib/tmpfiles.d -type f ! -name debian.conf ! -name legacy.conf -delete
	# The disks are in the guest's memory.
	printf '%s\n' '[Journal]' SystemMaxUse=32M SystemMaxFileSize=4M RuntimeMaxFileSize=1M \
		>etc/systemd/journald.conf.d/lab.conf
}

# The hosts share one kernel, and would each hear of any device that another announces. Only
# network interfaces are a host's own.
set_up_udev() {
	local folder=etc/systemd/system/systemd-udev-trigger.service.d
	mkdir -p $folder
	printf '%s\n' '[Service]' ExecStart= 'ExecStart=udevadm trigger --action=add --subsystem-match=net' \
		>$folder/lab.conf
}

make_base() {
	mkdir root
	cd root || return
	fetch "${system_packages[@]}" "${own_packages[@]}" "${library_packages[@]}" "${tool_packages[@]}" \
		>"$work/files"
	unpack <"$work/files"
	as_installed <"$work/files" >var/lib/dpkg/status
	set_up_base
	set_up_users
	set_up_ssh
	set_up_units
	[[ -z $udev ]] || set_up_udev
	seal
}
