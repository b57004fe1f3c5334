// How threads are numbered, for both mlc's handwritten kernels and the code that launches them.
#pragma once

#include <stdint.h>

#ifdef __NVPTX__
#include <gpuintrin.h>
#else
#include "runtime/abi/types.h"
#endif

namespace mlc::cuda {

inline constexpr int kBlockThreads = 256;

constexpr int64_t divideUp(int64_t count, int64_t divisor) {
  return (count + divisor - 1) / divisor;
}

constexpr int64_t blocksFor(int64_t threads) { return divideUp(threads, kBlockThreads); }

#ifdef __NVPTX__
inline int64_t blockIndex() { return __gpu_block_id_x(); }
inline uint32_t threadInBlock() { return __gpu_thread_id_x(); }
inline int64_t threadInGrid() { return blockIndex() * kBlockThreads + threadInBlock(); }
#else
static_assert(kBlockThreads == abi::kGpuBlockThreads);
#endif

} // namespace mlc::cuda
