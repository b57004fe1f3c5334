// What the plans of several routines have in common.
#pragma once

#include "runtime/abi/library_call.h"

#include <algorithm>

namespace mlc::cuda {

/// Gives each part of a plan's scratch memory an aligned offset.
class ScratchLayout {
public:
  /// `first` bytes at offset 0 are for the plan that this one runs.
  explicit ScratchLayout(int64_t first = 0) : end(first) {}

  /// Returns the offset of that many elements.
  template <typename Element>
  int64_t reserve(int64_t count) {
    int64_t offset = abi::aligned(end, abi::kGpuAlignment);
    end = offset + count * int64_t{sizeof(Element)};
    return offset;
  }

  int64_t bytes() const { return end; }

private:
  int64_t end;
};

/// The largest divisor of `number` up to `limit`, or 1.
inline int64_t largestDivisor(int64_t number, int64_t limit) {
  int64_t divisor = std::clamp<int64_t>(limit, 1, number);
  while (number % divisor != 0)
    --divisor;
  return divisor;
}

/// For the message about a call that NVIDIA's libraries refuse.
inline std::string precisionOf(const abi::LibraryCall &call) {
  return call.factorType == abi::DType::BF16 ? "bfloat16" : call.allowsTf32 ? "tf32" : "float32";
}

} // namespace mlc::cuda
