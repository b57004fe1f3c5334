# Users need no compiler and no libc development files, so lib/mlc holds all that a program is
# linked from: the runtime, the C library's start files and link stubs, and scripts that list them.
# The build's lib/mlc is laid out as an installation's; tools/package installs it.
set(support ${PROJECT_BINARY_DIR}/lib/mlc)
set(runtime mlc_api mlc_training mlc_weights mlc_checkpoint mlc_data mlc_engine mlc_device
            mlc_callbacks mlc_profile mlc_summaries mlc_cpu_kernels mlc_cluster mlc_abi mlc_support)
# The linker takes from these only what a program refers to, and so only one back end.
if(MLC_HAS_CUDA)
  list(APPEND runtime mlc_cuda_device mlc_cuda_kernels)
endif()
set(start_files crti.o crtbeginS.o)
set(end_files libgcc.a libc_nonshared.a libm.so.6 libc.so.6 ld-linux-x86-64.so.2 crtendS.o crtn.o)

# Shared libraries go by their sonames, since only development packages have the shorter names.
set(shared_libraries dnnl gomp hdf5 iconv jpeg png16 zip z crypto crc32c leveldb protobuf-lite stdc++)
list(TRANSFORM shared_libraries REPLACE "(.+)" "${LLVM_LIBRARY_DIR}/lib\\1.so")
# Protobuf's headers call into Abseil's many small libraries. Only those that are needed get linked.
file(GLOB abseil ${LLVM_LIBRARY_DIR}/libabsl_*.so)
execute_process(COMMAND ${CMAKE_READELF} --dynamic ${shared_libraries} ${abseil}
                OUTPUT_VARIABLE dynamic_sections COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "soname: .[-+._a-zA-Z0-9]+." sonames "${dynamic_sections}")
list(TRANSFORM sonames REPLACE "soname: .(.+)." "\\1")
list(APPEND sonames libgcc_s.so.1)

file(MAKE_DIRECTORY ${support})
foreach(name IN LISTS start_files end_files ITEMS Scrt1.o)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE path
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE ${path} ${support}/${name} ONLY_IF_DIFFERENT)
endforeach()
file(CREATE_LINK ${LLVM_LIBRARY_DIR} ${support}/libraries SYMBOLIC)

list(TRANSFORM runtime REPLACE "(.+)" "lib\\1.a" OUTPUT_VARIABLE archives)
list(TRANSFORM sonames PREPEND -l: OUTPUT_VARIABLE flags)
string(JOIN " " library ${start_files} ${archives} ${flags} ${end_files})
string(JOIN " " program Scrt1.o ${start_files} libmlc_program.a ${archives} ${flags} ${end_files})
file(CONFIGURE OUTPUT ${support}/library.ld CONTENT "INPUT(${library})\n")
file(CONFIGURE OUTPUT ${support}/program.ld CONTENT "INPUT(${program})\n")
set(files LICENSES.txt library.ld program.ld Scrt1.o ${start_files} libmlc_program.a ${archives} ${end_files})
list(APPEND files exports.ld libstdc++.a runtime_id.txt) # From library.cmake.

file(REMOVE ${support}/libdevice.bc ${support}/ptxas)
if(MLC_HAS_CUDA)
  file(COPY_FILE ${MLC_LIBDEVICE} ${support}/libdevice.bc)
  file(CREATE_LINK ${MLC_PTXAS} ${support}/ptxas SYMBOLIC) # It is never installed.
  list(APPEND files libdevice.bc)
endif()

list(TRANSFORM sonames PREPEND libraries/)
string(JOIN "\n" listing ${files} ${sonames})
file(CONFIGURE OUTPUT ${support}/files.txt CONTENT "${listing}\n")

list(APPEND runtime mlc_program)
add_custom_target(mlc_program_support DEPENDS ${runtime})
list(TRANSFORM runtime REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archive_paths)
list(TRANSFORM files PREPEND ${support}/)
set_target_properties(mlc_program_support PROPERTIES ARCHIVES "${archive_paths}"
                                                     FILES "${files};${support}/files.txt")
