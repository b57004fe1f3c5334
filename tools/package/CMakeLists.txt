# What `cmake --install` puts where; docs/installing.md has the layout. The component `libraries` is
# the private copy of the shared libraries, which the conda package does without.

add_executable(mlc-ship ship.cpp)
target_compile_definitions(mlc-ship PRIVATE MLC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mlc-ship PRIVATE mlc_linker mlc_support)

# The packages that have code in mlc, in the runtime or in the start files.
set(compiled_in cli11 highfive indicators libboost-headers libgcc-devel_linux-64 libstdcxx-devel_linux-64
                lld nlohmann_json sysroot_linux-64)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/lib/mlc/LICENSES.txt
  COMMAND mlc-ship write-licenses ${PROJECT_SOURCE_DIR}/LICENSE ${compiled_in}
  DEPENDS mlc-ship ${PROJECT_SOURCE_DIR}/LICENSE COMMENT "Gathering licences")
add_custom_target(mlc_licenses DEPENDS ${PROJECT_BINARY_DIR}/lib/mlc/LICENSES.txt)
add_dependencies(mlc mlc_licenses)

# Unlike a RUNPATH, an RPATH wins over LD_LIBRARY_PATH, which may offer an older libstdc++.
target_link_options(mlc PRIVATE LINKER:--disable-new-dtags)

install(CODE [[
  set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
  function(ship)
    execute_process(COMMAND $<TARGET_FILE:mlc-ship> ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
  endfunction()]] ALL_COMPONENTS)

install(CODE [[ship(install-libraries "${prefix}/lib/mlc/libraries")]] COMPONENT libraries)

get_target_property(support_files mlc_program_support FILES)
install(FILES ${support_files} DESTINATION lib/mlc)
if(MLC_HAS_CUDA)
  # NVIDIA's terms let an application carry libdevice. Where they lie depends on who packed the toolkit.
  cmake_path(SET toolkit NORMALIZE ${MLC_LIBDEVICE}/../../..)
  file(GLOB terms ${toolkit}/EULA.txt ${toolkit}/dist-info/nvidia_nvvm-*/licenses/License.txt)
  install(FILES libdevice.NOTICE.txt DESTINATION lib/mlc)
  if(terms)
    list(GET terms 0 terms)
    install(FILES ${terms} DESTINATION lib/mlc RENAME libdevice.LICENSE.txt)
  endif()
else()
  # The compiler would take an older installation's as a sign that it has the back end.
  install(CODE [[file(REMOVE "${prefix}/lib/mlc/libdevice.bc")]])
endif()

# INSTALL_RPATH would keep the run path that conda's clang adds of its own accord.
install(PROGRAMS $<TARGET_FILE:mlc> DESTINATION bin)
install(CODE [[file(RPATH_SET FILE "${prefix}/bin/mlc" NEW_RPATH "$ORIGIN/../lib/mlc/libraries")]])
# Failed assertions name the headers that they are in.
get_target_property(archives mlc_program_support ARCHIVES)
list(TRANSFORM archives REPLACE "..TARGET_FILE:(.+)>" "\"\${prefix}/lib/mlc/lib\\1.a\"")
list(JOIN archives " " archives)
install(CODE "ship(forget-environment \"\${prefix}/bin/mlc\" ${archives})")

install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION share/mlc PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/mlc)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/mlc PATTERN CMakeLists.txt EXCLUDE)
