mlc_unit_test(cluster_test SOURCES place_test.cpp tasks_test.cpp LIBRARIES mlc_device)
mlc_unit_test(cluster_api_test SOURCES api_test.cpp LIBRARIES mlc_api mlc_device)

# For test/e2e/test_cluster_*.py.
mlc_add_hook(meddler meddler.c)
mlc_add_hook(sleeper sleeper.c)
add_library(faults MODULE faults.c)
set_target_properties(faults PROPERTIES PREFIX "")
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
