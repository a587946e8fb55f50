# What shortens an ordinary build with g++. The sanitizers' and the linter's builds have none of it,
# so `scripts/lint alone` shows whether each file includes all that it needs.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR NOT CMAKE_BUILD_TYPE STREQUAL Release OR IBMESH_SANITIZE)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
else()
  # It compiles faster than -O2, and still optimises enough for fortified calls.
  set(light_optimisation -Og)
  # g++ is quicker if it collects no garbage until it uses 1 GiB.
  add_compile_options(--param=ggc-min-heapsize=1048576)
endif()

# Without this, ccache keeps nothing that uses a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache$")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros)
endif()

# A precompiled header serves only code with the same options, so each kind of code has its own.
function(add_code_kind kind)
  add_library(${kind} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompiled.cpp)
  target_compile_options(${kind} PRIVATE ${IBMESH_HARDENING} ${ARGN})
  target_include_directories(${kind} SYSTEM PRIVATE ${FMT_INCLUDE_DIR})
  target_precompile_headers(${kind} PRIVATE <algorithm> <array> <chrono> <filesystem> <functional>
    <map> <memory> <optional> <set> <span> <string> <thread> <variant> <vector> <fmt/format.h>)
endfunction()

# What the daemons run all the time is fully optimised. The rest reads a plan once, or waits for ssh.
add_code_kind(hot_code)
add_code_kind(cold_code ${light_optimisation})
target_link_libraries(cold_code PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(cold_code PRIVATE <fmt/ranges.h> <nlohmann/json.hpp>)

# compile_as(KIND TARGET...)
function(compile_as kind)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:${kind},COMPILE_OPTIONS>)
    if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
      target_precompile_headers(${target} REUSE_FROM ${kind})
    endif()
  endforeach()
endfunction()

compile_as(cold_code static_fmt)
