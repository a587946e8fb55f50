# The libraries that ibmesh uses. Those in C keep their names from one system to the next, and are
# shared. Those in C++ do not, so they are linked in, and config/third-party-notices credits them.

find_package(PkgConfig REQUIRED)
pkg_check_modules(ibumad REQUIRED IMPORTED_TARGET libibumad)
pkg_check_modules(ibmad REQUIRED IMPORTED_TARGET libibmad)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
pkg_check_modules(nftables REQUIRED IMPORTED_TARGET libnftables)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

# OpenSM's wire structs are a header alone: mesh-sm links nothing of OpenSM.
find_path(IB_TYPES_INCLUDE_DIR iba/ib_types.h PATH_SUFFIXES infiniband REQUIRED)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Debian has no static fmt, and the header-only form would be compiled again for every target.
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
add_library(static_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/static_fmt.cpp)
target_include_directories(static_fmt SYSTEM PUBLIC ${FMT_INCLUDE_DIR})

# spdlog is built in from its headers, by sm/os/log.cpp alone.
find_path(SPDLOG_INCLUDE_DIR spdlog/logger-inl.h REQUIRED)

# yaml-cpp's own CMake package offers only the shared library.
find_path(YAML_CPP_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)
find_library(YAML_CPP_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
add_library(yaml-cpp UNKNOWN IMPORTED)
set_target_properties(yaml-cpp PROPERTIES IMPORTED_LOCATION ${YAML_CPP_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${YAML_CPP_INCLUDE_DIR})

# Older systems lack symbols of g++ 12's libstdc++, and loading it would double mesh-sm's private
# memory and its time to start. libgcc stays shared, as Debian's static one needs glibc 2.35.
# Dropping unused sections also drops libstdc++'s calls to newer functions of glibc.
if(NOT IBMESH_SANITIZE)
  add_link_options(-static-libstdc++ LINKER:--gc-sections)
endif()
