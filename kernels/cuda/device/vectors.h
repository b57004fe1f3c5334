// Short vectors and indices, which the handwritten kernels keep in registers only if all is
// inlined.
#pragma once

#include <stdint.h>

#define MLC_INLINE [[gnu::always_inline]] inline

namespace mlc::cuda {

using Float4 [[clang::ext_vector_type(4)]] = float;

/// Removes the lowest place of a mixed-radix number. A division takes far longer in 64 bits.
MLC_INLINE int32_t takeDigit(uint32_t &number, uint32_t radix) {
  uint32_t digit = number % radix;
  number /= radix;
  return static_cast<int32_t>(digit);
}

} // namespace mlc::cuda
