// Operands, and the comparison of results with sums that plain loops made.
#pragma once

#include "runtime/abi/library_call.h"

#include <gtest/gtest.h>

#include <cstring>

namespace mlc::test {

using Bytes = std::vector<std::byte>;
using Floats = std::vector<float>;

template <typename Element>
Bytes toBytes(const std::vector<Element> &elements) {
  auto bytes = std::as_bytes(std::span(elements));
  return {bytes.begin(), bytes.end()};
}

template <typename Element>
std::vector<Element> fromBytes(const Bytes &bytes) {
  std::vector<Element> elements(bytes.size() / sizeof(Element));
  std::memcpy(elements.data(), bytes.data(), bytes.size());
  return elements;
}

/// A result's memory before the call: a huge number in any type.
inline Bytes unwritten(int64_t count, abi::DType type = abi::DType::F32) {
  return Bytes(count * abi::byteSize(type), std::byte{0x7E});
}

/// In [-1, 1], and exact in `type`.
Floats randomFloats(int64_t count, unsigned seed, abi::DType type = abi::DType::F32);
Bytes encode(const Floats &values, abi::DType type);
Floats decode(const Bytes &bytes, abi::DType type);

/// TF32 rounds it to 1, which is an error far above float32's tolerance that no sum cancels.
inline constexpr float kBeyondTf32 = 1 + 0x1p-12F;

struct Precision {
  const char *name;
  abi::DType type;
  bool allowsTf32;
};
inline constexpr Precision kFloat32 = {"float32", abi::DType::F32, false};
inline constexpr Precision kTf32 = {"tf32", abi::DType::F32, true};
inline constexpr Precision kBfloat16 = {"bfloat16", abi::DType::BF16, false};

// NOLINTNEXTLINE(readability-identifier-naming)
inline void PrintTo(const Precision &precision, std::ostream *stream) { *stream << precision.name; }

struct Sum {
  double value = 0;
  double magnitude = 0; ///< The sum of the terms' sizes, which rounding errors grow with.

  void add(double term) {
    value += term;
    magnitude += term < 0 ? -term : term;
  }
};

/// Whether the call's result has those values, to the precision that the call asks for.
testing::AssertionResult matches(const abi::LibraryCall &call, const Bytes &result,
                                 const std::vector<Sum> &expected);

} // namespace mlc::test
