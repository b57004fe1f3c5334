// Builds `nn.attention`, and finds the query, the key and the value among its inputs.
#pragma once

#include "dialects/nn/tensor.h"

namespace mlc::nn {

/// What a masked score becomes, or has added to it.
inline constexpr double kMaskedScore = -1e9;

/// The optional operands and the attributes of `nn.attention`. Each tensor may be null.
struct AttentionOptions {
  Tensor mask, kept;
  double scale = 1, gain = 1;
  bool causal = false, additive = false;
};

/// The operands and the result are [rows, steps, heads, depth].
Tensor attention(Tensor query, Tensor key, Tensor value, const AttentionOptions &options);

struct AttentionLayout {
  /// Some consecutive heads of an input.
  struct Part {
    int64_t input = 0, firstHead = 0;
    Shape shape;
  };

  /// Nothing unless `inputs` hold a query of that many `heads`, and a key and a value that fit it.
  static std::optional<AttentionLayout> find(llvm::ArrayRef<Shape> inputs, int64_t heads);

  /// [rows, heads, queries, keys]
  Shape scores() const { return {query.shape[0], query.shape[2], query.shape[1], key.shape[1]}; }
  Shape output() const { return {query.shape[0], query.shape[1], query.shape[2], value.shape[3]}; }
  Shape statistics() const { return {query.shape[0], query.shape[2], query.shape[1], 2}; }

  Part query, key, value;
};

/// Of a valid `nn.attention` or `nn.attention_grad`.
template <typename Op>
AttentionLayout layoutOf(Op op) {
  llvm::SmallVector<Shape> inputs;
  for (mlir::Value input : op.getInputs())
    inputs.push_back(shapeOf(input));
  return *AttentionLayout::find(inputs, shapeOf(op.getOutput())[2]);
}

} // namespace mlc::nn
