// Calling a kernel that is built once for each width of vectors (see simd.h).
#pragma once

#include "runtime/device/library.h"

/// Declares a function in each build's namespace. Use it inside `mlc::cpu`.
#define MLC_IN_EACH_BUILD(...)                                                                     \
  namespace sse2 {                                                                                 \
  __VA_ARGS__;                                                                                     \
  }                                                                                                \
  namespace avx2 {                                                                                 \
  __VA_ARGS__;                                                                                     \
  }                                                                                                \
  namespace avx512 {                                                                               \
  __VA_ARGS__;                                                                                     \
  }

/// The build of `function` that serves `call`, as in `MLC_BUILD_FOR(call, planMatmul)(call)`.
#define MLC_BUILD_FOR(call, function)                                                              \
  ::mlc::cpu::chooseBuild(call, ::mlc::cpu::sse2::function, ::mlc::cpu::avx2::function,            \
                          ::mlc::cpu::avx512::function)

namespace mlc::cpu {

using Plan = abi::Library::Plan;
using Vectors = abi::LibraryCall::Vectors;

/// The widest that the call, this processor and ONEDNN_MAX_CPU_ISA all allow. A program only starts
/// on a processor that has what it was compiled for, so all hosts of a cluster choose alike.
Vectors usableVectors(const abi::LibraryCall &call);

template <typename Function>
Function *chooseBuild(const abi::LibraryCall &call, Function *sse2, Function *avx2,
                      Function *avx512) {
  Vectors vectors = usableVectors(call);
  return vectors == Vectors::Avx512 ? avx512 : vectors == Vectors::Avx2 ? avx2 : sse2;
}

} // namespace mlc::cpu
