mlc_unit_test(api_test
  SOURCES api_test.cpp from_c.c line_model.cpp loop_test.cpp resume_test.cpp
  LIBRARIES mlc_api mlc_abi)
set_target_properties(api_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
