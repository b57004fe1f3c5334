// Describes a call of an attention routine. A GPU's kernels take it as it is.
#pragma once

#include <stdint.h> // The compiler for a GPU has no C++ library.

namespace mlc::abi {

/// `nn.attention` or its gradient. The operands are the inputs, an i32 that counts the valid rows,
/// the mask if `masks`, and `kept` if `drops`; the last two have a byte for each element. The
/// gradient then takes the output, the statistics and the output's gradient.
struct Attention {
  static constexpr float kMaskedScore = -1e9F;

  /// Where the query, the key or the value lies in an input, and its gradient in that result.
  struct Part {
    int64_t input = 0;
    int64_t offset = 0, stride = 0; ///< In elements: of its first head, and between steps.
  };

  int64_t rows = 1, queries = 1, keys = 1, heads = 1, keyHeads = 1, depth = 1, valueDepth = 1;
  int64_t inputs = 3;
  Part query, key, value;
  bool masks = false, drops = false, causal = false, additive = false;
  /// Each is 0 if the mask is the same along that axis. Its keys are consecutive.
  int64_t maskRowStride = 0, maskHeadStride = 0, maskQueryStride = 0;
  float scale = 1, gain = 1;
};

} // namespace mlc::abi
