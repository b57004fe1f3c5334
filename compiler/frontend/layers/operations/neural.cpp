// The operations that do what a layer does too: activations, attention and resizing.
#include "compiler/frontend/layers/activations.h"
#include "compiler/frontend/layers/attention.h"
#include "compiler/frontend/layers/einsum.h"
#include "compiler/frontend/layers/operations/operands.h"
#include "compiler/frontend/layers/resizing.h"

#include "llvm/ADT/StringExtras.h"

#include <numbers>

namespace mlc::frontend {
namespace {

Tensor input(LayerCall &call) { return nn::toFloat(operand(call)); }

/// "keras.ops.HardSigmoid" is the activation "hard_sigmoid".
LayerValues byName(LayerCall &call) {
  llvm::StringRef name = llvm::StringRef(call.settings.className()).rsplit('.').second;
  return {activate(call.settings, input(call), llvm::convertToSnakeFromCamelCase(name))};
}

LayerValues leakyRelu(LayerCall &call) {
  Tensor x = input(call);
  return {nn::select(x >= 0, x, x * call.settings.number("negative_slope", 0.2))};
}

LayerValues elu(LayerCall &call) {
  Tensor x = input(call), curve = activate(call.settings, x, "elu").tensor;
  return {nn::select(x > 0, x, curve * call.settings.number("alpha", 1))};
}

LayerValues celu(LayerCall &call) {
  double alpha = call.settings.number("alpha", 1, kPositive);
  return {activate(call.settings, input(call) / alpha, "elu").tensor * alpha};
}

LayerValues gelu(LayerCall &call) {
  Tensor x = input(call);
  if (!call.settings.flag("approximate", true))
    return {activate(call.settings, x, "gelu")};
  Tensor cubic = (x + x * x * x * 0.044715) * (std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return {(nn::tanh(cubic) + 1) * x * 0.5};
}

LayerValues glu(LayerCall &call) {
  Tensor x = input(call);
  int64_t axis = readAxis(call, "axis", x.rank(), -1), half = x.dim(axis) / 2;
  requireWithinRows(call, x, axis);
  if (x.dim(axis) % 2 != 0)
    call.failOnInputs("needs an axis of even length");
  return {nn::slice(x, axis, 0, half) * nn::sigmoid(nn::slice(x, axis, half, half))};
}

LayerValues squareplus(LayerCall &call) {
  Tensor x = input(call);
  return {(x + nn::sqrt(nn::square(x) + call.settings.number("b", 4))) * 0.5};
}

LayerValues softShrinkOp(LayerCall &call) {
  Tensor x = input(call);
  return {softShrink(x, call.settings.number("threshold", kShrinkThreshold, kNotNegative))};
}

LayerValues hardShrinkOp(LayerCall &call) {
  Tensor x = input(call);
  return {hardShrink(x, call.settings.number("threshold", kShrinkThreshold))};
}

LayerValues threshold(LayerCall &call) {
  Tensor x = input(call), isAbove = x > call.settings.number("threshold", 0);
  return {nn::select(isAbove, x, call.settings.number("default_value", 0))};
}

LayerValues softmax(LayerCall &call) {
  Tensor x = input(call);
  nn::Axes axes = readAxes(call, "axis", x.rank());
  Tensor y = nn::softmax(x, axes);
  bool isOverClasses = x.rank() > 1 && axes == nn::Axes{x.rank() - 1};
  return {isOverClasses ? LayerValue(y, LayerValue::Squashing::Softmax, x) : y};
}

LayerValues logSoftmax(LayerCall &call) {
  Tensor x = input(call);
  return {nn::logSoftmax(x, readAxis(call, "axis", x.rank()))};
}

/// The operands are [batch, steps, heads, width].
LayerValues dotProductAttention(LayerCall &call) {
  Tensors x = promote(
      {operand(call, 0, "query"), operand(call, 1, "key"), operand(call, 2, "value")}, Kind::Float);
  for (Tensor each : x)
    if (each.rank() != 4 || nn::batchAxis(each.shape()) != 0 || x[0].dim(2) % each.dim(2) != 0)
      call.failOnInputs("needs operands of the shape (batch, steps, heads, width), in which the "
                        "heads of the key and the value divide those of the query");
  double scale = call.arguments.number("scale", 1 / std::sqrt(static_cast<double>(x[0].dim(3))));
  Tensor bias = optionalOperand(call, 3, "bias"), mask = optionalOperand(call, 4, "mask");
  if (mask)
    mask = convert(mask, Kind::Bool);
  bool isCausal = call.settings.flag("is_causal", false);
  call.settings.ignore({"flash_attention"});
  WholeAttention whole{x[0], x[1], x[2], {.mask = mask, .scale = scale, .causal = isCausal}};
  if (!bias && whole.fits())
    return {whole.build(call)};

  for (Tensor &each : x) {
    call.checkSize({each.dim(0), each.dim(1), x[0].dim(2), each.dim(3)});
    each = repeat(each, 2, x[0].dim(2) / each.dim(2));
  }
  Tensor scores = checkedEinsum(call, "bqhd,bkhd->bhqk", {x[0] * scale, x[1]});
  if (bias) {
    checkMask(call, bias, scores.shape());
    scores = scores + nn::toFloat(bias);
  }
  if (isCausal)
    mask = bothMasks(call, mask, stepsAhead(call, scores.dim(2), scores.dim(3)) <= 0);
  if (mask) {
    checkMask(call, mask, scores.shape());
    scores = nn::select(mask, scores, kMaskedLogit);
  }
  return {checkedEinsum(call, "bhqk,bkhd->bqhd", {nn::softmax(scores, -1), x[2]})};
}

LayerValues resizeImages(LayerCall &call) {
  Tensor images = operand(call, 0, "images");
  if (nn::batchAxis(images.shape()) != 0 || kindOf(images) != Kind::Float)
    call.failOnInputs("needs images of floats, with the batch on their first axis");
  return {resizeInput(call, call.settings.counts("size", 2))};
}

} // namespace

LayerFamily neuralOperations() {
  return {
      {"keras.ops.Celu", celu},
      {"keras.ops.DotProductAttention", dotProductAttention},
      {"keras.ops.Elu", elu},
      {"keras.ops.Gelu", gelu},
      {"keras.ops.Glu", glu},
      {"keras.ops.HardShrink", hardShrinkOp},
      {"keras.ops.HardSigmoid", byName},
      {"keras.ops.HardSilu", byName},
      {"keras.ops.HardTanh", byName},
      {"keras.ops.LeakyRelu", leakyRelu},
      {"keras.ops.LogSigmoid", byName},
      {"keras.ops.LogSoftmax", logSoftmax},
      {"keras.ops.Relu", byName},
      {"keras.ops.Relu6", byName},
      {"keras.ops.Resize", resizeImages},
      {"keras.ops.Selu", byName},
      {"keras.ops.Sigmoid", byName},
      {"keras.ops.Silu", byName},
      {"keras.ops.SoftShrink", softShrinkOp},
      {"keras.ops.Softmax", softmax},
      {"keras.ops.Softplus", byName},
      {"keras.ops.Softsign", byName},
      {"keras.ops.SparsePlus", byName},
      {"keras.ops.SparseSigmoid", byName},
      {"keras.ops.Squareplus", squareplus},
      {"keras.ops.TanhShrink", byName},
      {"keras.ops.Threshold", threshold},
  };
}

} // namespace mlc::frontend
