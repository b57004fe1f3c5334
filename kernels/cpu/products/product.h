#pragma once

#include "kernels/cpu/builds.h"
#include "kernels/cpu/products/patches.h"

#include <optional>

MLC_SIMD_BEGIN

/// `result[b] = left[b] * right[b]`. The buffers are those two, a bias if any, and the result.
struct Product {
  struct Strides {
    int64_t batch, row, column;
  };

  int64_t batch = 1, rows, columns, depth;
  Strides left, right, result; ///< The result's columns must be adjacent.
  abi::LibraryCall::Epilogue epilogue{};
  std::optional<Patches> patches; ///< If given, the left factor is these, and has no strides.
  bool transposesPatches = false;
};

std::unique_ptr<Plan> planProduct(Product product);

/// `buffers` are those of a call.
inline Epilogue epilogueOf(abi::LibraryCall::Epilogue kind, void *const *buffers) {
  using enum abi::LibraryCall::Epilogue;
  return {kind == None ? nullptr : static_cast<const float *>(buffers[2]), kind == BiasRelu};
}
inline float *resultOf(abi::LibraryCall::Epilogue kind, void *const *buffers) {
  return static_cast<float *>(buffers[kind == abi::LibraryCall::Epilogue::None ? 2 : 3]);
}

/// One of `count` nearly equal shares of `length`, each of which begins at a multiple of `unit`.
struct Share {
  Share(int64_t index, int64_t count, int64_t length, int64_t unit = 1)
      : begin(divideUp(length, unit) * index / count * unit),
        end(std::min(divideUp(length, unit) * (index + 1) / count * unit, length)) {}

  int64_t size() const { return end - begin; }

  int64_t begin, end;
};

/// Into how many pieces to cut each of `tasks`, so that all threads get as much to do.
int64_t piecesToBalance(int64_t tasks);

MLC_SIMD_END
