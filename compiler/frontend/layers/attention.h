// What all kinds of attention share.
#pragma once

#include "compiler/frontend/import/layer_call.h"
#include "dialects/nn/attention.h"

namespace mlc::frontend {

/// How many steps each key lies after each query, as i32 of shape [1, queries, keys].
Tensor stepsAhead(const LayerCall &call, int64_t queries, int64_t keys);
/// Where both masks hold. Either may be null.
Tensor bothMasks(const LayerCall &call, Tensor lhs, Tensor rhs);
/// The argument `keyword` as i1, or else `fallback`.
Tensor maskArgument(LayerCall &call, const std::string &keyword, Tensor fallback = {});
/// Refuses a mask that does not broadcast to `shape`.
void checkMask(const LayerCall &call, Tensor mask, nn::ShapeRef shape);

/// Applies the settings `dropout` and `seed` to the weights of attention.
Tensor dropWeights(LayerCall &call, Tensor weights);

/// The operands of `nn.attention`, which never stores the scores. Attention that returns them, or
/// whose operands do not fit that op, is built from primitives.
struct WholeAttention {
  bool fits() const { return layout().has_value(); }
  /// [rows, heads, queries, keys]
  nn::Shape scores() const { return layout()->scores(); }
  /// Takes the settings `dropout` and `seed`.
  void addDropout(LayerCall &call);
  /// The mask may have any shape that broadcasts to the scores.
  Tensor build(const LayerCall &call) const;

  Tensor query, key, value; ///< [rows, steps, heads, depth]
  nn::AttentionOptions options;

private:
  std::optional<nn::AttentionLayout> layout() const;
};

} // namespace mlc::frontend
