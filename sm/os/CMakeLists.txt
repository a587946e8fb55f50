add_library(sm_log STATIC log.cpp)
target_include_directories(sm_log SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
target_compile_definitions(sm_log PRIVATE SPDLOG_FMT_EXTERNAL=1 SPDLOG_NO_THREAD_ID)
target_link_libraries(sm_log PUBLIC static_fmt)

add_library(sm_os STATIC mad_port.cpp)
target_link_libraries(sm_os PUBLIC sm_mad PkgConfig::ibumad)

add_library(sm_watchdog STATIC watchdog.cpp)
target_link_libraries(sm_watchdog PUBLIC PkgConfig::systemd)
