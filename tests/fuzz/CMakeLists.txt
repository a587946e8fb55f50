if(NOT IBMESH_SANITIZE)
  return()
endif()

# libFuzzer steers by the coverage of the code under test, and runs the SM far faster at -O1.
foreach(library IN ITEMS mesh_base mesh_json mesh_model mesh_topology)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
foreach(library IN ITEMS sm_mad sm_core)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link -O1)
endforeach()

# fuzzer(NAME LIBRARY OPTION...): a fuzzer, and a test that runs it from a fixed seed.
function(fuzzer name library)
  add_executable(${name} ${name}.cpp)
  target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${name} -seed=1 -verbosity=0 ${ARGN})
endfunction()

file(GLOB topologies CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.yaml *.yaml)
list(JOIN topologies , topologies)
set(text -max_len=2048 -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict)

fuzzer(fuzz_mad sm_world -runs=100000 -len_control=0)
fuzzer(fuzz_manager sm_world -runs=4000 -len_control=0)
fuzzer(fuzz_topology mesh_cli -runs=4000 ${text} -seed_inputs=${topologies})
fuzzer(fuzz_host_plan mesh_topology -runs=8000 ${text}
  -seed_inputs=${PROJECT_SOURCE_DIR}/tests/unit/plan/format-1.json,${PROJECT_SOURCE_DIR}/tests/unit/plan/format-2.json,${PROJECT_SOURCE_DIR}/tests/unit/formats/stored-0.2.0/plan.json)
fuzzer(fuzz_call mesh_model -runs=100000 -dict=${CMAKE_CURRENT_SOURCE_DIR}/call.dict)
target_sources(fuzz_call PRIVATE ${PROJECT_SOURCE_DIR}/mesh/media/ethernet/frames.cpp)
fuzzer(fuzz_hello mesh_model -runs=200000 -max_len=512 -len_control=0)
foreach(source IN ITEMS os/packets.cpp protocol/hello.cpp routing/paths.cpp routing/next_hops.cpp)
  target_sources(fuzz_hello PRIVATE ${PROJECT_SOURCE_DIR}/mesh/${source})
endforeach()
