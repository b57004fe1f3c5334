# find_package(mlc) gives:
#
#   mlc_add_model(NAME MODEL [FLAG...])
#       Compiles the file MODEL in your build, with the flags of mlc compile, and again when that
#       file, the flags or mlc change. Link the target NAME, and include "NAME.h".
#   mlc::mlc
#       The compiler.
#   mlc::headers
#       mlc.h and mlc_hook.h, for a hook, or for a program that opens models with dlopen.
cmake_policy(VERSION 3.20...3.28)

if(NOT TARGET mlc::mlc)
  # The real path, because /lib may be a link to /usr/lib.
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _mlc_prefix)
  get_filename_component(_mlc_prefix "${_mlc_prefix}/../../.." ABSOLUTE)
  add_executable(mlc::mlc IMPORTED)
  set_target_properties(mlc::mlc PROPERTIES
    IMPORTED_LOCATION "${_mlc_prefix}/bin/mlc"
    MLC_SUPPORT_FOLDER "${_mlc_prefix}/lib/mlc")
  add_library(mlc::headers INTERFACE IMPORTED)
  target_include_directories(mlc::headers INTERFACE "${_mlc_prefix}/include")
  unset(_mlc_prefix)
endif()

function(mlc_add_model name model)
  # A list would split a flag at its semicolons, and lose an empty one.
  set(flags "")
  set(index 2)
  while(index LESS ARGC)
    string(REPLACE ";" "$<SEMICOLON>" flag "${ARGV${index}}")
    if(flag MATCHES "^(-o|--output|--emit|--bundle)(=|$)")
      message(FATAL_ERROR "mlc_add_model(${name}) writes a library into the build folder, so it "
                          "takes no ${CMAKE_MATCH_1}")
    endif()
    list(APPEND flags "$<1:>${flag}")
    math(EXPR index "${index} + 1")
  endwhile()

  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  get_target_property(support mlc::mlc MLC_SUPPORT_FOLDER)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/mlc_models/${name}")
  set(library "${folder}/lib${name}.so")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${library}" "${folder}/${name}.h"
    COMMAND mlc::mlc compile "${model}" --emit library --output "${library}" ${flags}
    DEPENDS "${model}" "$<TARGET_FILE:mlc::mlc>" "${support}/runtime_id.txt"
    COMMENT "Compiling the model ${name}"
    VERBATIM)
  add_custom_target(${name}_compile ALL DEPENDS "${library}" "${folder}/${name}.h")

  add_library(${name} SHARED IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${library}"
    IMPORTED_SONAME "lib${name}.so")
  target_include_directories(${name} INTERFACE "${folder}")
  # A linker with a sysroot, such as conda's, does not follow the library's own run path.
  # LINKER: would split the path at its commas.
  target_link_options(${name} INTERFACE "SHELL:-Xlinker \"-rpath-link=${support}/libraries\"")
  add_dependencies(${name} ${name}_compile)
endfunction()
