# shellcheck shell=bash
# The guest's side of scripts/demo.
# lab: --systemd --timeout 600
set -eu
# shellcheck source=tests/lab/guest/mesh.sh
. "$RIG/guest/mesh.sh"

# show HOST COMMAND...: runs it as if typed there.
show() {
	printf '\nroot@%s:~# %s\n' "$1" "${*:2}"
	(cd /root && on "$@")
}

open_shell() {
	on A mount -t debugfs debugfs /sys/kernel/debug
	echo "cable() { echo \"\$*\" >$rig_debugfs/$control; }" >"$(host_root A)/root/.bash_profile"
	cat <<-'TEXT'

		You are root on host A. Nothing here outlives `exit`. Some things to try:
		  meshctl status      ping b-ib      ssh b      ibstat      journalctl -u meshd
		  cable pull A:1      cable plug A:1 B:2        cable loss A:1 100

	TEXT
	ssh -q -t A || true
}

cp -R examples "$(host_root A)/root"
file=examples/triangle.yaml control=control
[[ ${1-} != ethernet ]] || ethernet plain {A,B,C}:{1,2}
cable_as "$file"
if [[ ${1-} == ethernet ]]; then
	file=topology.yaml control=ethernet
	printf '\nroot@A:~# meshctl discover --ethernet a b c > %s\n' $file
	on A meshctl discover --ethernet a b c >"$(host_root A)/root/$file"
fi

show A cat "$file"
show A meshctl apply "$file"
show A meshctl status
show A ping -c 2 b-ib
show B ping -c 2 c-ib
show C ping -c 2 a-ib

printf '\nPulling the cable between a and b\n'
cable pull A:1
wait_for 30 reaches A b-ib
not show A meshctl status
show A ping -c 2 b-ib
cable plug A:1 B:2

if [[ -t 0 ]]; then
	open_shell
fi
