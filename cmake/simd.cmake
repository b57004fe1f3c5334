# mlc_add_simd_sources(TARGET FILE.cpp...) builds each file into TARGET once for each width of
# vectors. kernels/cpu/simd.h says how to write one.
function(mlc_add_simd_sources target)
  foreach(lanes IN ITEMS 4 8 16)
    set(build ${target}_${lanes}_lanes)
    if(NOT TARGET ${build})
      add_library(${build} OBJECT)
      target_compile_definitions(${build} PRIVATE MLC_LANES=${lanes})
      # Only `multiplyAdd` is fused, so that the source alone says how a kernel rounds.
      target_compile_options(${build} PRIVATE -ffp-contract=off -fno-math-errno)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${build}>)
    endif()
    target_sources(${build} PRIVATE ${ARGN})
  endforeach()
endfunction()
