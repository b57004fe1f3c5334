if(MLC_HAS_CUDA)
  add_library(cuda_subject STATIC subject.cpp)
  target_link_libraries(cuda_subject PUBLIC mlc_cuda_device backend_rig)
  mlc_add_ptx(cuda_subject kernels.cpp)
  add_library(old_nccl MODULE old_nccl.cpp)
  set_target_properties(old_nccl PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2 NO_SONAME ON)
endif()

# These two also run on real GPUs.
mlc_gpu_test(cuda_backend_test
  SOURCES device_test.cpp
  LIBRARIES backend_conformance cuda_subject)
mlc_gpu_test(nccl_processes_test SOURCES processes_test.cpp LIBRARIES cuda_subject)

mlc_gpu_test(cuda_simulated_test
  SOURCES binding_test.cpp dependencies_test.cpp execution_test.cpp loading_test.cpp
  LIBRARIES cuda_subject)
if(MLC_HAS_CUDA)
  add_dependencies(cuda_simulated_test old_nccl)
  set_source_files_properties(loading_test.cpp PROPERTIES
    COMPILE_DEFINITIONS OLD_NCCL="$<TARGET_FILE:old_nccl>")
endif()
