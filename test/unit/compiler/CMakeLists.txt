# A library, because the precompiled header does not suit an executable's sources.
add_library(compiler_test_objects OBJECT
  harness/bounds.cpp
  harness/checks.cpp
  harness/compiled.cpp
  harness/graph.cpp
  reference/attention.cpp
  reference/interpreter.cpp
  reference/pointwise.cpp
  reference/recurrences.cpp
  reference/reductions.cpp
  reference/shapes.cpp
  reference/tables.cpp
  reference/windows.cpp
  attention_test.cpp
  control_test.cpp
  gpu_test.cpp
  image_test.cpp
  keras_model_test.cpp
  numerics_test.cpp
  pointwise_test.cpp
  random_graph_test.cpp
  recurrence_test.cpp
  stages_test.cpp
  reduction_test.cpp)
mlc_use_mlir(compiler_test_objects)
target_link_libraries(compiler_test_objects PUBLIC mlc_compiler mlc_frontend mlc_engine mlc_device
                                            mlc_cpu_kernels )

target_compile_definitions(compiler_test_objects PRIVATE MLC_HAS_CUDA=$<BOOL:${MLC_HAS_CUDA}>)

if(MLC_HAS_CUDA)
  target_link_libraries(compiler_test_objects PUBLIC mlc_cuda_device mlc_cuda_kernels sim_ptx)
  # The compiler finds libdevice from its executable's folder.
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/test/unit/lib SYMBOLIC)
  mlc_gpu_test(compiler_test LIBRARIES compiler_test_objects)

  add_library(plan_calls_objects OBJECT plan_calls.cpp)
  mlc_use_mlir(plan_calls_objects)
  target_link_libraries(plan_calls_objects PUBLIC mlc_compiler mlc_frontend mlc_cuda_kernels)
  add_executable(plan_calls)
  target_link_libraries(plan_calls PRIVATE plan_calls_objects)
  set_target_properties(plan_calls PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit/bin)
else()
  mlc_unit_test(compiler_test LIBRARIES compiler_test_objects)
endif()
