// The attention between the projections of MultiHeadAttention and GroupQueryAttention.
#pragma once

#include "compiler/frontend/import/layer_call.h"

namespace mlc::frontend {

/// Each is [batch, steps..., heads, width]. The key and the value may have fewer heads.
struct Heads {
  Tensor query, key, gate, value; ///< The gate may be null.
};

/// The weighted values of each head, and the weights if the call asks for them. `mask` may be null,
/// and the call's causal mask is added to it.
LayerValues attend(LayerCall &call, const Heads &heads, const nn::Axes &axes, Tensor mask);

} // namespace mlc::frontend
