# Stands in for an EL9 system in rpm's database, so that rpm and dnf check ibmesh's dependencies.
# The names are those of the upstream releases that EL9 ships. It needs the macro glibc_minor.
Name: el9-base
Version: 9
Release: 1
Summary: The names that EL9's packages provide, with no files
License: MIT
BuildArch: noarch

Provides: /bin/bash /bin/sh kmod systemd

# glibc and libgcc
Provides: rtld(GNU_HASH) ld-linux-x86-64.so.2()(64bit) ld-linux-x86-64.so.2(GLIBC_2.3)(64bit)
Provides: libc.so.6()(64bit) libc.so.6(GLIBC_2.2.5)(64bit) libc.so.6(GLIBC_2.3.2)(64bit)
Provides: libc.so.6(GLIBC_2.3.4)(64bit) %(seq -s ' ' -f 'libc.so.6(GLIBC_2.%%g)(64bit)' 3 %{glibc_minor})
Provides: libm.so.6()(64bit) libm.so.6(GLIBC_2.2.5)(64bit)
Provides: libgcc_s.so.1()(64bit) libgcc_s.so.1(GCC_3.0)(64bit) libgcc_s.so.1(GCC_3.3)(64bit)
Provides: libgcc_s.so.1(GCC_3.4)(64bit) libgcc_s.so.1(GCC_4.0.0)(64bit) libgcc_s.so.1(GCC_4.2.0)(64bit)

Provides: libmnl.so.0()(64bit) libmnl.so.0(LIBMNL_1.0)(64bit) libmnl.so.0(LIBMNL_1.2)(64bit)
Provides: libnftables.so.1()(64bit) libnftables.so.1(LIBNFTABLES_1)(64bit)
Provides: libsystemd.so.0()(64bit) libsystemd.so.0(LIBSYSTEMD_209)(64bit)

# rdma-core
Provides: libibmad.so.5()(64bit) libibmad.so.5(IBMAD_1.3)(64bit)
Provides: libibumad.so.3()(64bit) libibumad.so.3(IBUMAD_1.0)(64bit) libibumad.so.3(IBUMAD_1.1)(64bit)

# opensm-libs 3.3.24
Provides: libopensm.so.9()(64bit) libopensm.so.9(OPENSM_1.5)(64bit)
Provides: libosmcomp.so.5()(64bit) libosmcomp.so.5(OSMCOMP_2.3)(64bit)
Provides: libosmvendor.so.5()(64bit) libosmvendor.so.5(OSMVENDOR_2.0)(64bit)

%description
%{summary}.

%files
