# shellcheck shell=bash disable=SC2034 # the lists are for the scripts that include this
# The packages of Debian 12 and 13 that the scripts need on this machine. None of them has a service
# to start: whatever has one belongs in the lab's guest.

build_packages=(
	cmake
	dpkg-dev
	file
	g++
	libcli11-dev
	libfmt-dev
	libibmad-dev
	libibumad-dev
	libmnl-dev
	libnftables-dev
	libopensm-dev
	libspdlog-dev
	libsystemd-dev
	libyaml-cpp-dev
	ninja-build
	nlohmann-json3-dev
	pkgconf
)

# What makes the lab's guest.
image_packages=(
	bubblewrap
	erofs-utils
	kmod
	openssh-client
	xz-utils
	zstd
)

lab_packages=(
	"${image_packages[@]}"
	cpio
	e2fsprogs
	libgmock-dev
	libgtest-dev
	libibverbs-dev
	librdmacm-dev
	qemu-system-x86
)

test_packages=(
	clang-22
	ibsim-utils
	infiniband-diags
	libclang-rt-22-dev
	libumad2sim0
	lintian
	python3-jsonschema
	rpm
	systemd
	zsh
)

page_packages=(
	chromium
	fonts-dejavu-core
)

lint_packages=(
	clang-format-22
	clang-tidy-22
	shellcheck
)

# apt_get ARGUMENT...: as root, asking nothing but sudo's password and restarting nothing.
apt_get() {
	local sudo=()
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
		apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" </dev/null
}

# os_release KEY
os_release() {
	# shellcheck source=/dev/null
	(. /etc/os-release 2>/dev/null && echo "${!1-}")
}

# Prints, for example, debian12. Proxmox VE goes by the name of the Debian under it.
system_release() { echo "$(os_release ID)$(os_release VERSION_ID)"; }

# missing_packages PACKAGE...: prints those that are not installed.
missing_packages() {
	local package installed
	installed=$(dpkg-query --show --showformat '${db:Status-Status}=${Package} ' 2>/dev/null) || true
	for package; do
		[[ " $installed" == *" installed=$package "* ]] || echo "$package"
	done
}

# can_install_packages PACKAGE...: fails, and says why, on another system that lacks any of them.
can_install_packages() {
	local missing
	mapfile -t missing < <(missing_packages "$@")
	[[ ${#missing[@]} == 0 || $(system_release) == debian1[23] ]] && return
	echo "The scripts set up only Debian 12 and 13, and this is $(os_release PRETTY_NAME || uname -s)." \
		"It lacks these packages of Debian's: ${missing[*]}" >&2
	return 1
}

# install_packages PACKAGE...: installs those that are missing. With none missing it needs no root.
install_packages() {
	local log missing
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	can_install_packages "${missing[@]}" || return
	echo "Installing ${missing[*]}" >&2
	# One broken source fails the update, though the others may hold all that is needed.
	[[ ${lists_are_new-} ]] || apt_get update || true
	lists_are_new=yes
	# lintian needs man-db, which would enable a timer.
	log=$(apt_get install --yes --no-install-recommends --no-remove \
		-o 'DPkg::Options::=--path-exclude=*/lib/systemd/system/man-db.*' "${missing[@]}" 2>&1) && return
	tail -n 20 <<<"$log" >&2
	echo "Cannot install them. Check that apt's sources have Debian's main and security suites." >&2
	return 1
}
