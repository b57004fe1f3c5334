# It runs unchanged on a real GPU, so it must not link the simulator.
mlc_gpu_test(cuda_kernels_test
  SOURCES attention_test.cpp convolution_test.cpp flash_attention_test.cpp gpu.cpp matmul_test.cpp
          numbers.cpp recurrence_test.cpp rows_test.cpp
  LIBRARIES mlc_cuda_kernels)
