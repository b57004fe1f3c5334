mlc_unit_test(cpu_products_test
  SOURCES convolution_test.cpp matmul_test.cpp recurrence_test.cpp trial.cpp
  LIBRARIES mlc_cpu_kernels mlc_device)
