// Tensors and processors, as both the compiler and the runtime see them.
#pragma once

#include <cstdint>
#include <vector>

namespace mlc::abi {

/// A variable, or a tensor of its own in the arena, starts at a multiple of this many bytes. A
/// loop's slice or a replica's shard is aligned only to its elements.
inline constexpr int64_t kAlignment = 64;
/// The same on a GPU.
inline constexpr int64_t kGpuAlignment = 256;

constexpr int64_t aligned(int64_t bytes, int64_t alignment = kAlignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// What any buffer of that size on a GPU is aligned to, a loop's slice included.
constexpr int64_t gpuAlignmentOf(int64_t bytes) {
  return bytes % kGpuAlignment == 0 ? kGpuAlignment : bytes & -bytes;
}

using Shape = std::vector<int64_t>;

/// `BF16` occurs only in library calls.
enum class DType : uint8_t { F32, I32, I64, F64, BF16 };

constexpr int64_t byteSize(DType type) {
  return type == DType::BF16 ? 2 : type == DType::I64 || type == DType::F64 ? 8 : 4;
}

inline int64_t elementCount(const Shape &shape) {
  int64_t count = 1;
  for (int64_t length : shape)
    count *= length;
  return count;
}

/// The extensions of x86-64 that kernels may use, spelt as both LLVM and `__builtin_cpu_supports`
/// spell them. It is a macro because the latter takes only literals.
// clang-format off
#define MLC_CPU_FEATURES(X)                                                                        \
  X("sse3") X("ssse3") X("sse4.1") X("sse4.2") X("avx") X("avx2") X("fma") X("bmi") X("bmi2")      \
  X("avx512f") X("avx512vl") X("avx512dq") X("avx512bw")
// clang-format on

/// The oldest GPU that runs mlc's PTX, as in "sm_75", and the oldest that multiplies `BF16`.
inline constexpr int kOldestGpu = 75, kOldestGpuWithBf16 = 80;
/// Grids and blocks have one dimension, and every block has this many threads.
inline constexpr int kGpuBlockThreads = 256;

} // namespace mlc::abi
