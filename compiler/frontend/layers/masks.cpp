#include "compiler/frontend/layers/masks.h"

#include "compiler/frontend/layers/layers.h"

namespace mlc::frontend {
namespace {

/// Masks, and zeroes, each step whose features all have the value.
LayerValues masking(LayerCall &call) {
  Tensor x = call.input(2);
  auto [shape, values] = call.settings.array("mask_value", {x.dim(-1)});
  Tensor differs = nn::notEqual(x, nn::constant(call.builder(), shape, values));
  Tensor mask = nn::max(nn::toFloat(differs), {-1}) > 0;
  LayerValue masked = nn::select(spreadMask(mask, x.shape()), x, 0);
  masked.mask = mask;
  return {masked};
}

} // namespace

Tensor LayerCall::mask() {
  if (positionalInputs.empty())
    settings.fail("needs inputs, but has none");
  LayerValue &first = positionalInputs.front();
  if (LayerValues given = keywordValues("mask"); !given.empty()) {
    Tensor mask = given.front().tensor;
    if (!maskFits(mask, first.tensor.shape()))
      failOnInputs("needs a mask with the first axes of its input, but the mask's shape is " +
                   nn::toString(mask.shape()));
    first.mask = mask.elementType().isInteger(1) ? mask : nn::notEqual(mask, 0);
  }
  return first.mask;
}

bool hasOlderMasks(LayerCall &call) { return call.settings.flag("keras2>masks", false); }

bool maskFits(Tensor mask, nn::ShapeRef shape) {
  return shape.take_front(mask.rank()) == nn::ShapeRef(mask.shape());
}

Tensor spreadMask(Tensor mask, nn::ShapeRef shape) {
  return nn::broadcast(mask, shape, nn::allAxes(mask));
}

Tensor maskWeights(Tensor weights, Tensor mask, nn::ShapeRef shape) {
  if (!mask)
    return weights;
  return nn::select(spreadMask(mask, shape), weights ? nn::Operand(weights) : nn::Operand(1), 0);
}

LayerFamily maskLayers() { return {{"Masking", masking}}; }

} // namespace mlc::frontend
