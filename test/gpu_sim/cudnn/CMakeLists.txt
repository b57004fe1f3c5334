foreach(library IN ITEMS cudnn_graph.so.9 nvrtc.so.13)
  cmake_path(GET library STEM stem)
  find_file(real_${stem} lib${library} PATHS ${cuda_roots} /usr NO_DEFAULT_PATH NO_CACHE
    PATH_SUFFIXES lib lib64 lib/x86_64-linux-gnu targets/x86_64-linux/lib)
endforeach()
# NVRTC does not find the library that lies beside it.
cmake_path(GET real_nvrtc PARENT_PATH nvrtc_folder)

add_library(idle_driver SHARED idle_driver.cpp)
set_target_properties(idle_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/gpu_sim/idle)

add_executable(cudnn_planner planner_main.cpp)
target_link_libraries(cudnn_planner PRIVATE mlc_cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(cudnn_planner PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/gpu_sim/bin)

mlc_stand_in(sim_cudnn cudnn 9
  convolution.cpp descriptors.cpp devices.cpp execute.cpp fusion.cpp handle.cpp
  read_convolution.cpp read_fusion.cpp read_tensor.cpp real.cpp)
target_link_libraries(sim_cudnn PRIVATE sim_library)
target_compile_definitions(sim_cudnn PRIVATE
  MLC_CUDNN_PLANNER="$<TARGET_FILE:cudnn_planner>" MLC_REAL_CUDNN="${real_cudnn_graph}"
  MLC_PLANNER_LIBRARIES="$<TARGET_FILE_DIR:idle_driver>:${nvrtc_folder}")
add_dependencies(sim_cudnn cudnn_planner idle_driver)

mlc_gpu_test(sim_cudnn_test SOURCES cudnn_test.cpp LIBRARIES sim_cudnn sim_driver)
