// Builds `nn.recur`, and what goes with it.
#pragma once

#include "dialects/nn/tensor.h"

namespace mlc::nn {

/// The operands of `nn.recur`.
struct RecurrentInputs {
  Tensor projected, kernel;
  Tensor bias, mask; ///< Either may be null.
  Tensors states;
  bool reverse = false;
};

struct RecurrentResults {
  Tensor outputs;
  Tensors lastStates;
};

RecurrentResults lstm(const RecurrentInputs &inputs);
RecurrentResults gru(const RecurrentInputs &inputs);

/// The gates lie side by side on the last axis of kernels, biases and their products.
Tensors splitGates(Tensor x, int64_t gates);

} // namespace mlc::nn
