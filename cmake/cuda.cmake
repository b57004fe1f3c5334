# Looks for the CUDA toolkit with the headers of cuDNN and NCCL, and sets MLC_HAS_CUDA. Nothing is
# linked against it: programs open NVIDIA's libraries when they start.

set(MLC_CUDA "" CACHE STRING "The CUDA toolkit's folder, or OFF. Empty: look in the usual places")

if(MLC_CUDA STREQUAL "")
  find_program(nvcc nvcc PATHS ENV PATH NO_DEFAULT_PATH NO_CACHE)
  cmake_path(SET beside_nvcc NORMALIZE "${nvcc}/../..")
  set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${beside_nvcc} /usr/local/cuda)
elseif(MLC_CUDA)
  set(cuda_roots ${MLC_CUDA})
endif()

set(cuda_missing "")
# Distributions put cuDNN and NCCL under /usr, and conda puts the toolkit under targets/.
macro(find_in_cuda command variable name)
  cmake_language(CALL ${command} ${variable} ${name} PATHS ${cuda_roots} /usr NO_DEFAULT_PATH NO_CACHE
    PATH_SUFFIXES bin nvvm/libdevice include include/x86_64-linux-gnu targets/x86_64-linux/include)
  if(NOT ${variable})
    list(APPEND cuda_missing ${name})
  endif()
endmacro()

if(cuda_roots)
  find_in_cuda(find_path cuda_headers cuda.h)
  find_in_cuda(find_path cublas_headers cublasLt.h)
  find_in_cuda(find_path cudnn_headers cudnn_graph.h)
  find_in_cuda(find_path nccl_headers nccl.h)
  find_in_cuda(find_file MLC_LIBDEVICE libdevice.10.bc)
  find_in_cuda(find_program MLC_PTXAS ptxas)
  if(cuda_headers)
    file(STRINGS ${cuda_headers}/cuda.h cuda_version REGEX "^#define CUDA_VERSION 13[0-9][0-9][0-9]")
    if(NOT cuda_version)
      list(APPEND cuda_missing "version 13")
    endif()
  endif()
endif()

if(cuda_roots AND NOT cuda_missing)
  set(MLC_HAS_CUDA ON)
elseif(MLC_CUDA)
  message(FATAL_ERROR "The CUDA toolkit in ${MLC_CUDA} lacks: ${cuda_missing}")
else()
  set(MLC_HAS_CUDA OFF)
  message(NOTICE "Building without the CUDA back end; docs/gpu.md says what it needs")
  return()
endif()

# These come after the environment's own headers, because one of them may be /usr/include.
add_library(mlc_cuda_headers INTERFACE)
set(cuda_includes ${cuda_headers} ${cublas_headers} ${cudnn_headers} ${nccl_headers})
list(REMOVE_DUPLICATES cuda_includes)
list(TRANSFORM cuda_includes PREPEND -idirafter)
target_compile_options(mlc_cuda_headers INTERFACE ${cuda_includes})

# mlc_add_ptx(TARGET FILE.cpp) compiles freestanding C++ for the GPU. TARGET's sources then get its
# PTX as a string literal from `#include "FOLDER/FILE.ptx.inc"`. Tests check that ptxas
# assembles it for each generation of GPUs without spilling registers.
# With DEPTH N the file is compiled with that as MLC_DEPTH, into FILE_N.ptx.inc. REGISTERS N limits
# those of a thread, so that more blocks run at once.
function(mlc_add_ptx target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DEPTH;REGISTERS" "")
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
  cmake_path(REPLACE_EXTENSION relative .ptx)
  if(arg_DEPTH)
    string(REGEX REPLACE "\\.ptx$" _${arg_DEPTH}.ptx relative ${relative})
    list(APPEND ptx_options -DMLC_DEPTH=${arg_DEPTH})
  endif()
  if(arg_REGISTERS)
    list(APPEND ptx_options "SHELL:-Xclang -default-function-attr -Xclang nvvm.maxnreg=${arg_REGISTERS}")
  endif()
  set(ptx ${PROJECT_BINARY_DIR}/generated/${relative})
  string(MAKE_C_IDENTIFIER ${relative} name)

  # A target of its own, so that clang-tidy finds the file among the compile commands.
  add_library(${name} OBJECT ${source})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF CXX_COMPILER_LAUNCHER "")
  target_compile_options(${name} PRIVATE --no-default-config --target=nvptx64-nvidia-cuda
    -march=sm_75 --cuda-feature=+ptx70 -ffreestanding -nogpulib -fno-exceptions -ffp-contract=off
    -Wno-unused-command-line-argument -O2 -S ${ptx_options})
  add_custom_command(OUTPUT ${ptx} ${ptx}.inc DEPENDS ${name} $<TARGET_OBJECTS:${name}>
    COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_OBJECTS:${name}> -DOUTPUT=${ptx}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_ptx.cmake
    COMMENT "Embedding ${relative}")
  target_sources(${target} PRIVATE ${ptx}.inc)
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

  foreach(arch IN ITEMS 75 80 90 100)
    add_test(NAME Ptxas.${name}/sm_${arch} COMMAND ${MLC_PTXAS} --gpu-name sm_${arch}
      --warn-on-spills --warning-as-error --output-file ${ptx}.sm_${arch}.cubin ${ptx})
  endforeach()
endfunction()
