# What users' builds find mlc by: the headers, the CMake package and the pkg-config file. The build
# tree gets them where an installation has them, so it serves as a prefix too.
include(CMakePackageConfigHelpers)
set(prefix ${PROJECT_BINARY_DIR})

foreach(header IN ITEMS mlc.h mlc_hook.h)
  configure_file(${PROJECT_SOURCE_DIR}/runtime/api/${header} ${prefix}/include/${header} COPYONLY)
endforeach()
configure_file(mlc-config.cmake ${prefix}/lib/cmake/mlc/mlc-config.cmake COPYONLY)
write_basic_package_version_file(${prefix}/lib/cmake/mlc/mlc-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(mlc.pc.in ${prefix}/lib/pkgconfig/mlc.pc @ONLY)

install(DIRECTORY ${prefix}/include DESTINATION .)
install(DIRECTORY ${prefix}/lib/cmake ${prefix}/lib/pkgconfig DESTINATION lib)
