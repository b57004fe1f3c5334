#pragma once

#include "test/gpu_sim/cudnn/tensor.h"

#include <map>

namespace mlc::sim::cudnn {

/// A graph of general operations. It is computed one operation at a time, and knows no pattern.
struct Fusion {
  struct Step {
    enum class Kind : uint8_t { Matmul, Pointwise, Index, Reduction, Reshape };

    Kind kind;
    std::vector<int64_t> operands; ///< Like the result, they are uids.
    int64_t result;
    /// Of a pointwise operation's operands, or of a reduction's result so far and its next element.
    float (*function)(float x, float b, float t) = nullptr;
    float identity = 0; ///< Of a reduction.
    int64_t axis = 0;   ///< Of an index.
  };

  std::map<int64_t, Tensor> tensors; ///< By uid, like `scalars`.
  std::map<int64_t, float> scalars;  ///< The tensors by value.
  std::vector<Step> steps;

  bool writes(int64_t uid) const;
  void run(Memory &memory) const;
};

} // namespace mlc::sim::cudnn
