#include "compiler/frontend/layers/sequences.h"

#include "compiler/frontend/layers/masks.h"

namespace mlc::frontend {

Tensor foldTime(Tensor x) {
  nn::Shape shape = nn::dropAxes(x.shape(), 1);
  shape.front() *= x.dim(1);
  return nn::reshape(x, shape);
}

Tensor unfoldTime(Tensor x, int64_t steps) {
  nn::Shape shape = x.shape();
  shape.front() /= steps;
  shape.insert(shape.begin() + 1, steps);
  return nn::reshape(x, shape);
}

Tensor maskOfSteps(Tensor mask) {
  if (!mask || mask.rank() < 2)
    return {};
  return mask.rank() == 2 ? mask
                          : nn::max(nn::toFloat(mask), nn::otherAxes(mask.rank(), {0, 1})) > 0;
}

SequenceInputs::SequenceInputs(LayerCall &call) : states(call.keywordValues("initial_state")) {
  bool isMaskGiven = call.hasKeyword("mask");
  outputMask = maskOfSteps(call.mask());
  sequence = call.inputValues().front();
  sequence.mask = {};
  llvm::append_range(states, llvm::drop_begin(call.inputValues()));

  // Keras 3 hands a layer its input's mask only if the call has no other tensors.
  bool alwaysMasks = hasOlderMasks(call);
  if (states.empty() || isMaskGiven || alwaysMasks)
    stepMask = outputMask;
}

} // namespace mlc::frontend
