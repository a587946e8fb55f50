add_test(NAME advice COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/advice.sh $<TARGET_FILE:meshctl>
                             $<TARGET_FILE:meshd>)
