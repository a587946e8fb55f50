add_library(sm_wire STATIC ids.cpp)

add_library(sm_mad STATIC mad.cpp scales.cpp trace.cpp)
target_include_directories(sm_mad SYSTEM PUBLIC ${IB_TYPES_INCLUDE_DIR})
target_link_libraries(sm_mad PUBLIC sm_wire sm_log)
