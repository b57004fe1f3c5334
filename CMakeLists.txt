cmake_minimum_required(VERSION 3.28)
project(mlc VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mlc)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mlc)

option(MLC_WARNINGS_AS_ERRORS "Fail the build on any compiler warning" OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${MLC_WARNINGS_AS_ERRORS})
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
include_directories(${PROJECT_SOURCE_DIR})

enable_testing()

include(cmake/dependencies.cmake)
include(cmake/mlir.cmake)
include(cmake/protobuf.cmake)
include(cmake/cuda.cmake)
include(cmake/hooks.cmake)
include(cmake/simd.cmake)

add_subdirectory(runtime)
add_subdirectory(kernels)
add_subdirectory(dialects)
add_subdirectory(compiler)
add_subdirectory(tools)
add_subdirectory(cmake/package)
add_subdirectory(examples/hook)

add_subdirectory(test)
add_subdirectory(docs/reference)
