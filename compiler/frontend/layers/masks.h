// Masks say which steps of a padded sequence count. They travel in `LayerValue::mask`, and a layer
// that heeds one asks for `LayerCall::mask`.
#pragma once

#include "compiler/frontend/import/layer_call.h"

namespace mlc::frontend {

/// Whether the layer's masks have the meaning that tf.keras gave them.
bool hasOlderMasks(LayerCall &call);

/// Whether `mask` has the first axes of `shape`.
bool maskFits(Tensor mask, nn::ShapeRef shape);
/// Repeats a mask that fits `shape` along the remaining axes.
Tensor spreadMask(Tensor mask, nn::ShapeRef shape);

/// For each of the values of `shape`, its weight where `mask` holds and 0 elsewhere. Null weights
/// are all 1, and without a mask the weights come back as they are.
Tensor maskWeights(Tensor weights, Tensor mask, nn::ShapeRef shape);

} // namespace mlc::frontend
