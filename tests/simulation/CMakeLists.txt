add_library(sm_world STATIC card.cpp world.cpp)
target_link_libraries(sm_world PUBLIC sm_core static_fmt)

add_executable(sm_simulation main.cpp)
target_link_libraries(sm_simulation PRIVATE sm_world)

if(IBMESH_SANITIZE)
  target_compile_options(sm_world PRIVATE -O1)
  add_test(NAME sm_simulation COMMAND sm_simulation 1 500)
else()
  add_test(NAME sm_simulation COMMAND sm_simulation 1 10000)
endif()

add_subdirectory(mesh)
