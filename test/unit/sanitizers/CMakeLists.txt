# The tests of all that has threads of its own, again, with that code under each sanitizer. They
# keep to one thread a device: libgomp is not instrumented, so its hand-overs would look like races.
set(sources ../backends/cpu_subject.cpp ../engine/stager_test.cpp)
foreach(library IN ITEMS mlc_device mlc_engine)
  get_target_property(files ${library} SOURCES)
  get_target_property(folder ${library} SOURCE_DIR)
  list(TRANSFORM files PREPEND ${folder}/)
  list(APPEND sources ${files})
endforeach()
foreach(name IN ITEMS counter host_buffer text worker)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/runtime/support/${name}.cpp)
endforeach()

# What a sanitizer says, before any test, if the kernel leaves no room for its shadow memory.
set(cannot_start "FATAL: ThreadSanitizer: [^\n]*memory (layout|mapping)"
                 "Shadow memory range interleaves")

foreach(sanitizer IN ITEMS thread address)
  set(name ${sanitizer}_sanitizer_test)
  add_executable(${name} ${sources})
  target_compile_options(${name} PRIVATE -fsanitize=${sanitizer} -O1 -gline-tables-only)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizer})
  target_link_libraries(${name}
    PRIVATE backend_conformance mlc_abi mlc_cluster gomp ${CMAKE_DL_LIBS} GTest::gmock_main
            GTest::gmock GTest::gtest)
  target_include_directories(${name} SYSTEM PRIVATE ${MLC_UCC_HEADERS})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit/bin
    EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "${cannot_start}")
endforeach()
