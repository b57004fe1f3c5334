add_library(mlc_cuda_device STATIC
  backend.cpp
  branches.cpp
  collectives.cpp
  communicator.cpp
  cuda_device.cpp
  dependencies.cpp
  driver.cpp
  gpu.cpp
  module.cpp
  packages.cpp
  probe.cpp
  recording.cpp
  shared_library.cpp
  sharing.cpp
  stopwatch.cpp
  transfers.cpp)
target_link_libraries(mlc_cuda_device PUBLIC mlc_device mlc_cuda_headers ${CMAKE_DL_LIBS})
mlc_add_ptx(mlc_cuda_device combine.cpp)
