add_subdirectory(cpu)

if(MLC_HAS_CUDA)
  add_subdirectory(cuda)
endif()
