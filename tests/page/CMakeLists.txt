add_executable(sample-pages sample_pages.cpp)
target_link_libraries(sample-pages PRIVATE mesh_cli)
target_compile_options(sample-pages PRIVATE -O0)
