# Users need no compiler and no libc development files, so lib/mlc holds all that a program is
# linked from: the runtime, the C library's start files and link stubs, and program.ld to list them.
set(support ${PROJECT_BINARY_DIR}/lib/mlc)
set(runtime mlc_program mlc_api mlc_training mlc_weights mlc_checkpoint mlc_data mlc_engine mlc_device
            mlc_callbacks mlc_profile mlc_summaries mlc_cpu_kernels mlc_cluster mlc_abi mlc_support)
# The linker takes from these only what a program refers to, and so only one back end.
if(MLC_HAS_CUDA)
  list(APPEND runtime mlc_cuda_device mlc_cuda_kernels)
endif()
set(start_files Scrt1.o crti.o crtbeginS.o)
set(end_files libgcc.a libc_nonshared.a libm.so.6 libc.so.6 ld-linux-x86-64.so.2 crtendS.o crtn.o)
# Protobuf's headers call into Abseil's many small libraries. Only those that are needed get linked.
file(GLOB abseil RELATIVE ${LLVM_LIBRARY_DIR} ${LLVM_LIBRARY_DIR}/libabsl_*.so)
list(TRANSFORM abseil REPLACE "lib(.+)\\.so" "\\1")
set(shared_libraries dnnl gomp hdf5 iconv jpeg png16 zip z crypto crc32c leveldb protobuf-lite ${abseil} stdc++ gcc_s)

file(MAKE_DIRECTORY ${support})
foreach(name IN LISTS start_files end_files)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE path
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE ${path} ${support}/${name} ONLY_IF_DIFFERENT)
endforeach()
file(CREATE_LINK ${LLVM_LIBRARY_DIR} ${support}/libraries SYMBOLIC)
file(REMOVE ${support}/libdevice.bc ${support}/ptxas)
if(MLC_HAS_CUDA)
  file(COPY_FILE ${MLC_LIBDEVICE} ${support}/libdevice.bc)
  file(CREATE_LINK ${MLC_PTXAS} ${support}/ptxas SYMBOLIC)
endif()

set(archives ${runtime})
list(TRANSFORM archives REPLACE "(.+)" "../lib\\1.a")
list(TRANSFORM shared_libraries PREPEND -l)
string(JOIN " " inputs ${start_files} ${archives} ${shared_libraries} ${end_files})
file(CONFIGURE OUTPUT ${support}/program.ld CONTENT "INPUT(${inputs})\n")
add_custom_target(mlc_program_support DEPENDS ${runtime})
list(TRANSFORM runtime REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archive_paths)
set_target_properties(mlc_program_support PROPERTIES ARCHIVES "${archive_paths}")
