cmake_minimum_required(VERSION 3.25)
project(ibmesh VERSION 0.3.0 LANGUAGES CXX
  DESCRIPTION "Switchless InfiniBand and Ethernet networks from one YAML file")

option(IBMESH_TESTS "Build the tests" OFF)
option(IBMESH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/build_speed.cmake)

# Ninja starts jobs in this order, and the short ones of sm/ fill the end best.
add_subdirectory(mesh)
add_subdirectory(sm)
add_subdirectory(config)
include(cmake/packaging.cmake)

if(IBMESH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
