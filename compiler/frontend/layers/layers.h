// To add a layer, write its function in the file of its family, and name it in that file's table.
// docs/extending.md has the steps.
#pragma once

#include "compiler/frontend/import/layer_call.h"

namespace mlc::frontend {

/// Builds one call of a layer. It runs once for each entry function, training or not, and must
/// read the same settings and weights every time.
using LayerFunction = LayerValues (*)(LayerCall &call);

/// What becomes of the mask of a layer's first input.
enum class Masking : uint8_t {
  Own,  ///< The function sets its outputs' masks, or leaves them without any.
  Kept, ///< Every output has it.
};

struct LayerEntry {
  const char *className;
  LayerFunction function;
  Masking masking = Masking::Own;
};

using LayerFamily = std::vector<LayerEntry>;

/// Runs the function of the call's class, and does what is the same for every layer.
LayerValues runLayer(LayerCall &call);
/// Adds to the loss what `regularizer` makes of `outputs`, for each row of the batch.
void penalizeActivity(LayerCall &call, const Regularizer &regularizer, const LayerValues &outputs);

/// Null if mlc has no such layer.
const LayerEntry *findLayer(const std::string &className);
} // namespace mlc::frontend
