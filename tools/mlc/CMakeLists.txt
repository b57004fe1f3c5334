add_library(mlc_command_line STATIC command_line.cpp target_flags.cpp)
target_compile_definitions(mlc_command_line PRIVATE MLC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mlc_command_line PRIVATE mlc_program_flags mlc_support CLI11::CLI11)

add_library(mlc_commands STATIC compile.cpp job.cpp machine.cpp run.cpp summary.cpp)
mlc_use_mlir(mlc_commands)
target_link_libraries(mlc_commands PUBLIC mlc_compiler mlc_frontend mlc_support
                                   PRIVATE mlc_cluster mlc_page mlc_weights)
if(MLC_HAS_CUDA)
  set_source_files_properties(machine.cpp PROPERTIES COMPILE_DEFINITIONS MLC_HAS_CUDA)
  target_link_libraries(mlc_commands PRIVATE mlc_cuda_device)
endif()

add_library(mlc_inspect STATIC inspect.cpp)
target_link_libraries(mlc_inspect PRIVATE mlc_weights)

add_subdirectory(doctor)
add_subdirectory(page)

add_executable(mlc main.cpp)
target_link_libraries(mlc PRIVATE mlc_command_line mlc_commands mlc_doctor mlc_inspect)
add_dependencies(mlc mlc_program_support)
# The cache knows a build by its executable, so a change to the runtime must renew that too.
get_target_property(runtime_archives mlc_program_support ARCHIVES)
set_target_properties(mlc PROPERTIES LINK_DEPENDS "${runtime_archives}")
