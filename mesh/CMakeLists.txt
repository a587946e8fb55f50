add_compile_options(${IBMESH_HARDENING})

# Few large units compile far quicker than many, so a library may gather several folders.
# mesh_library(NAME PATTERN...)
function(mesh_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/(main|sa_check|json|file_format)\\.cpp$")
  list(REMOVE_ITEM sources ${taken})
  set(taken ${taken} ${sources} PARENT_SCOPE)
  add_library(${name} STATIC ${sources})
endfunction()

mesh_library(mesh_base base/*.cpp os/child.cpp os/files.cpp)
mesh_library(mesh_model model/*.cpp protocol/plan_file.cpp protocol/report.cpp
  protocol/drains_file.cpp network/ledger.cpp)
mesh_library(mesh_network protocol/hello.cpp os/*.cpp routing/*.cpp network/*.cpp meshd/*.cpp)
mesh_library(mesh_topology topology/*.cpp)
mesh_library(mesh_host takeover/*.cpp media/*.cpp media/*/*.cpp health/*.cpp host/*.cpp)
mesh_library(mesh_messages protocol/*.cpp)
mesh_library(mesh_cli meshctl/*.cpp meshctl/*/*.cpp)
add_library(mesh_json STATIC base/json.cpp base/file_format.cpp)

target_link_libraries(mesh_base PUBLIC sm_wire sm_log)
target_link_libraries(mesh_json PUBLIC mesh_base nlohmann_json::nlohmann_json)
target_link_libraries(mesh_model PUBLIC mesh_base PRIVATE mesh_json)
target_link_libraries(mesh_network PUBLIC mesh_model
  PRIVATE PkgConfig::mnl PkgConfig::nftables PkgConfig::systemd)
target_link_libraries(mesh_topology PUBLIC mesh_model PRIVATE yaml-cpp)
target_link_libraries(mesh_messages PUBLIC mesh_model PRIVATE mesh_json)
target_link_libraries(mesh_host PUBLIC mesh_network mesh_topology mesh_messages
  PRIVATE mesh_json PkgConfig::ibmad)
target_link_libraries(mesh_cli PUBLIC mesh_host PRIVATE nlohmann_json::nlohmann_json)

add_executable(meshctl meshctl/main.cpp)
add_executable(meshd meshd/main.cpp)
add_executable(sa-check media/infiniband/sa_check.cpp)
target_link_libraries(meshctl PRIVATE mesh_cli CLI11::CLI11)
target_link_libraries(meshd PRIVATE mesh_network sm_watchdog)
target_link_libraries(sa-check PRIVATE sm_wire osmvendor opensm osmcomp)
target_include_directories(sa-check SYSTEM PRIVATE ${IB_TYPES_INCLUDE_DIR})
install(TARGETS meshctl)
install(TARGETS meshd DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(TARGETS sa-check DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/ibmesh)

file(RELATIVE_PATH sa_check ${CMAKE_INSTALL_FULL_BINDIR}
  ${CMAKE_INSTALL_FULL_LIBEXECDIR}/ibmesh/sa-check)
set_property(TARGET mesh_host meshctl meshd APPEND PROPERTY COMPILE_DEFINITIONS
  IBMESH_VERSION="${PROJECT_VERSION}" IBMESH_SA_CHECK="${sa_check}")

compile_as(hot_code mesh_base mesh_network meshd)
compile_as(cold_code mesh_json mesh_model mesh_topology mesh_host mesh_messages mesh_cli meshctl)

add_custom_target(layers COMMAND ${CMAKE_COMMAND} -D MESH=${CMAKE_CURRENT_SOURCE_DIR}
  -P ${PROJECT_SOURCE_DIR}/cmake/layers.cmake)
add_dependencies(meshctl layers)
add_dependencies(meshd layers)
