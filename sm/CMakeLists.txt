add_compile_options(${IBMESH_HARDENING})

# It gathers three folders, as one large unit compiles quicker than many.
add_library(sm_core STATIC)
target_link_libraries(sm_core PUBLIC sm_mad)

add_subdirectory(wire)
add_subdirectory(link)
add_subdirectory(sa)
add_subdirectory(core)
add_subdirectory(os)
add_subdirectory(daemon)

compile_as(hot_code sm_wire sm_mad sm_core sm_os sm_watchdog sm_daemon mesh-sm)
compile_as(cold_code sm_log)
