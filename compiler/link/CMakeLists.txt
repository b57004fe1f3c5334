add_library(mlc_linker STATIC bundle.cpp data_object.cpp installation.cpp libraries.cpp linker.cpp)
mlc_use_mlir(mlc_linker)
target_link_libraries(mlc_linker PRIVATE mlc_support lldELF lldCommon)

include(support.cmake)
