# What lib/mlc holds for --emit library, beside library.ld. Included after support.cmake.
set(support ${PROJECT_BINARY_DIR}/lib/mlc)

# exports.ld: a library exports each function that mlc.h declares, and nothing else.
set(api_header ${PROJECT_SOURCE_DIR}/runtime/api/mlc.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${api_header})
file(READ ${api_header} api)
string(REGEX MATCHALL "mlc_[a-z0-9_]+\\(" functions "${api}")
list(TRANSFORM functions REPLACE "\\(" "")
list(JOIN functions " " spaced_functions)
file(CONFIGURE OUTPUT ${support}/exports.ld CONTENT [[
EXTERN(@spaced_functions@)
VERSION { MLC_1 { global: @functions@; local: *; }; }
]])

# libstdc++.a: a host may have loaded an older libstdc++, so a library holds its own. Only new and
# delete must be the process's, because strings pass between the runtime and protobuf.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a OUTPUT_VARIABLE whole
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_AR} t ${whole} OUTPUT_VARIABLE members COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "(new|del)_op[a-z]*\\.o" allocators "${members}")
add_custom_command(OUTPUT ${support}/libstdc++.a DEPENDS ${whole}
  COMMAND ${CMAKE_OBJCOPY} --strip-debug ${whole} ${support}/libstdc++.a
  COMMAND ${CMAKE_AR} d ${support}/libstdc++.a ${allocators}
  VERBATIM)

# runtime_id.txt: tells this runtime from any other; see runtime/api/image.h.
get_target_property(archives mlc_program_support ARCHIVES)
add_custom_command(OUTPUT ${support}/runtime_id.txt DEPENDS ${archives}
  COMMAND ${CMAKE_COMMAND} -E cat ${archives} | ${CMAKE_COMMAND} -E sha256sum /dev/stdin
          > ${support}/runtime_id.txt
  VERBATIM)

add_custom_target(mlc_library_support DEPENDS ${support}/libstdc++.a ${support}/runtime_id.txt)
add_dependencies(mlc_program_support mlc_library_support)
