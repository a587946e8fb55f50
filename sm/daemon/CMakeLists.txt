add_library(sm_daemon STATIC arguments.cpp reporter.cpp)
target_link_libraries(sm_daemon PUBLIC sm_core PRIVATE sm_watchdog)
target_compile_definitions(sm_daemon PRIVATE IBMESH_VERSION="${PROJECT_VERSION}")

# sm/ calls nothing of CLI11, which keeps mesh-sm small and quick to start.
add_executable(mesh-sm main.cpp)
target_link_libraries(mesh-sm PRIVATE sm_daemon sm_os)
install(TARGETS mesh-sm DESTINATION ${CMAKE_INSTALL_SBINDIR})
