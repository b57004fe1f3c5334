include(GoogleTest)

# mlc_unit_test(NAME SOURCES file... LIBRARIES target...) builds build/test/unit/bin/NAME and gives
# CTest each of its cases. They run in a folder under build/.
function(mlc_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PROPERTIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main GTest::gmock GTest::gtest)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 ${arg_PROPERTIES})
endfunction()

# The same for a test that runs on the simulated GPUs. Without the CUDA toolkit it is skipped.
function(mlc_gpu_test name)
  if(MLC_HAS_CUDA)
    mlc_unit_test(${name} ${ARGN}
      PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/test/gpu_sim/lib)
    add_dependencies(${name} gpu_sim)
    # Some travel to other machines, whose LD_LIBRARY_PATH may offer an older libstdc++.
    target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  else()
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "built without the CUDA toolkit")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "without the CUDA toolkit")
  endif()
endfunction()

if(MLC_HAS_CUDA)
  add_subdirectory(gpu_sim)
endif()

add_subdirectory(fuzz)

function(add_suites)
  foreach(suite IN LISTS ARGN)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Only suites that compute what they expect in loops of their own are optimized. The others spend
# their time in the libraries, and optimizing GoogleTest's templates doubles their time to compile.
file(GLOB suites RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
set(computing ${suites})
list(FILTER computing INCLUDE REGEX "^unit/(backends|compiler|cpu_.*|cuda_kernels|sanitizers)/")
list(REMOVE_ITEM suites ${computing})
add_suites(${computing})
add_compile_options(-O0)
add_suites(${suites})
