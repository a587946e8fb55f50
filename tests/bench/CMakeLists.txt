add_executable(bench-routes routes.cpp ${PROJECT_SOURCE_DIR}/tests/unit/network/model.cpp)
target_link_libraries(bench-routes PRIVATE fake_host)
