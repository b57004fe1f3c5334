add_library(mlc_cpu_kernels STATIC
  builds.cpp
  library.cpp
  onednn.cpp
  rows.cpp)
target_link_libraries(mlc_cpu_kernels PRIVATE mlc_device DNNL::dnnl)
mlc_add_simd_sources(mlc_cpu_kernels
  attention/blocks.cpp
  attention/forward.cpp
  attention/gradient.cpp
  products/as_product.cpp
  products/blocks.cpp
  products/patches.cpp
  products/product.cpp
  products/winograd.cpp
  products/winograd_filter_gradient.cpp
  recurrence.cpp)
