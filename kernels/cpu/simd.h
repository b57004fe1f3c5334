// Vectors for kernels that are written by hand. `mlc_add_simd_sources` builds such a file three
// times, and builds.h chooses among them. After its includes, all of its code stands between
// MLC_SIMD_BEGIN and MLC_SIMD_END, which open the build's own namespace inside `mlc::cpu`.
//
// Only the functions and lambdas in between get the build's instructions. The standard library and
// other shared inline code stay plain x86-64, so it does not matter whose copy the linker keeps.
// Vectors cannot be passed to such code by value.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

// clang-format off
#define MLC_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define MLC_SIMD_OPEN(build, features)                                                             \
  MLC_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))         \
  namespace mlc::cpu::build {
#define MLC_SIMD_END } MLC_PRAGMA(clang attribute pop)
// clang-format on

#if MLC_LANES == 16
#define MLC_SIMD_BEGIN MLC_SIMD_OPEN(avx512, "avx512f,avx512vl,avx2,fma")
#elif MLC_LANES == 8
#define MLC_SIMD_BEGIN MLC_SIMD_OPEN(avx2, "avx2,fma")
#elif MLC_LANES == 4
#define MLC_SIMD_BEGIN MLC_SIMD_OPEN(sse2, "sse2")
#else
#error "build this file with mlc_add_simd_sources"
#endif

/// For what takes or returns vectors, which must stay in registers.
#define MLC_INLINE [[gnu::always_inline]] inline

MLC_SIMD_BEGIN

inline constexpr int64_t kLanes = MLC_LANES;
/// The floats in a line of the cache.
inline constexpr int64_t kLineFloats = 16;

/// These have the arithmetic operators, also with a scalar on one side, and `a < b ? c : d`.
using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));

constexpr int64_t divideUp(int64_t count, int64_t size) { return (count + size - 1) / size; }
constexpr int64_t roundUp(int64_t count, int64_t size) { return divideUp(count, size) * size; }

MLC_INLINE Floats splat(float value) { return value - Floats{}; }

/// 0, 1, 2 and so on.
MLC_INLINE Ints laneNumbers() {
  Ints numbers{};
  for (int lane = 0; lane < kLanes; ++lane)
    numbers[lane] = lane;
  return numbers;
}

/// Addresses need only be aligned to a float.
MLC_INLINE Floats load(const float *from) {
  Floats value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

MLC_INLINE void store(float *to, Floats value) { std::memcpy(to, &value, sizeof value); }

/// Reads only `count` numbers, or `kLanes` if that is less. The other lanes are zero.
MLC_INLINE Floats load(const float *from, int64_t count) {
  if (count >= kLanes)
    return load(from);
#if MLC_LANES == 16
  return _mm512_maskz_loadu_ps(count > 0 ? (1U << count) - 1 : 0, from);
#elif MLC_LANES == 8
  return _mm256_maskload_ps(from, __m256i(laneNumbers() < static_cast<int32_t>(count)));
#else
  return Floats{count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#endif
}

/// Likewise writes only the first `count` lanes.
MLC_INLINE void store(float *to, Floats value, int64_t count) {
  if (count >= kLanes)
    return store(to, value);
#if MLC_LANES == 16
  _mm512_mask_storeu_ps(to, count > 0 ? (1U << count) - 1 : 0, value);
#elif MLC_LANES == 8
  _mm256_maskstore_ps(to, __m256i(laneNumbers() < static_cast<int32_t>(count)), value);
#else
  for (int lane = 0; lane + 1 < kLanes; ++lane)
    if (lane < count)
      to[lane] = value[lane];
#endif
}

/// `a * b + c`, rounded once where the build has an instruction for it.
MLC_INLINE Floats multiplyAdd(Floats a, Floats b, Floats c) {
#if MLC_LANES == 4
  return a * b + c;
#else
  return __builtin_elementwise_fma(a, b, c);
#endif
}

/// Keeps a NaN.
MLC_INLINE Floats relu(Floats x) { return x < 0 ? Floats{} : x; }

MLC_SIMD_END
