add_library(mlc_device STATIC
  cpu/backend.cpp
  cpu/cores.cpp
  cpu/cpu_device.cpp
  cpu/network.cpp
  cpu/reduce.cpp
  cpu/shared_memory.cpp
  cpu/threads.cpp
  cpu/ucc.cpp
  crew.cpp
  executable.cpp
  executor.cpp
  relay.cpp)
target_link_libraries(mlc_device PUBLIC mlc_abi mlc_cluster mlc_support PRIVATE gomp ${CMAKE_DL_LIBS})
target_include_directories(mlc_device SYSTEM PRIVATE ${MLC_UCC_HEADERS})

if(MLC_HAS_CUDA)
  add_subdirectory(cuda)
endif()
