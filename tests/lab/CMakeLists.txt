# lab_tool(NAME LIBRARY...): builds tools/NAME.cpp, and scripts/lab puts it on the guest's PATH.
add_custom_target(lab-tools)
function(lab_tool name)
  add_executable(${name} tools/${name}.cpp)
  target_link_libraries(${name} PRIVATE static_fmt ${ARGN})
  compile_as(hot_code ${name})
  # The lab runs the ordinary build only.
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ${IBMESH_SANITIZE}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lab-bin)
  add_dependencies(lab-tools ${name})
endfunction()

lab_tool(carries)
lab_tool(decode-mads)
lab_tool(echo-replay)
lab_tool(mpi-all-to-all)
lab_tool(raw-mad PkgConfig::ibumad)
lab_tool(rdma-byte ibverbs rdmacm)
lab_tool(rdma-resolve)
lab_tool(rdma-write ibverbs)
lab_tool(sa-client sm_mad PkgConfig::ibumad)
lab_tool(tcp-stream)
lab_tool(udp-stream)
