add_library(mlc_linker STATIC
  binary_file.cpp
  bundle.cpp
  c_header.cpp
  data_object.cpp
  host_versions.cpp
  installation.cpp
  libraries.cpp
  library_files.cpp
  licenses.cpp
  linker.cpp)
mlc_use_mlir(mlc_linker)
target_link_libraries(mlc_linker PRIVATE mlc_support lldELF lldCommon)

include(support.cmake)
include(library.cmake)
