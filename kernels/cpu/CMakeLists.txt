add_library(mlc_cpu_kernels STATIC
  builds.cpp
  library.cpp
  onednn.cpp
  rows.cpp)
target_link_libraries(mlc_cpu_kernels PRIVATE mlc_device DNNL::dnnl)
