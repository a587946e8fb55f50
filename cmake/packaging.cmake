# `cpack` makes the Debian package, and `cpack -G RPM` an RPM.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VENDOR "The ibmesh contributors")
# The project has no mailbox, and Debian's format needs one.
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR} <ibmesh@ibmesh.invalid>"
  CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "\
ibmesh makes servers that are cabled straight to each other with InfiniBand
one IP network, and keeps it working through a pulled cable, a dead host or a
reboot. It has a subnet manager for each cable, a daemon for addresses and
routes, and the meshctl command. Nothing starts until `meshctl apply` is run.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/config/debian/layout.cmake)

set(scripts ${PROJECT_SOURCE_DIR}/config/debian)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "kmod, systemd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
# Not recommended, as apt would then install them, and bird2 and rdma-core start services.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bird2, ibverbs-providers, infiniband-diags, iperf3, perftest, rdma-core")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${scripts}/conffiles ${scripts}/postinst ${scripts}/prerm ${scripts}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_REQUIRES "kmod, systemd")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${scripts}/postinst)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${scripts}/prerm)
set(CPACK_RPM_POST_UNINSTALL_SCRIPT_FILE ${scripts}/postrm)
set(CPACK_RPM_USER_FILELIST "%config(missingok,noreplace) /etc/ibmesh/notify.d/mail")
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
  /usr/sbin /usr/libexec /usr/lib/systemd /usr/lib/systemd/system /usr/share/man /usr/share/man/man8
  /usr/share/bash-completion /usr/share/bash-completion/completions
  /usr/share/zsh /usr/share/zsh/site-functions)

include(CPack)
