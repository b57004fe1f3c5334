// Attention between projections of its inputs, in several heads.
#include "compiler/frontend/layers/attention.h"
#include "compiler/frontend/layers/einsum.h"
#include "compiler/frontend/layers/heads.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/masks.h"

namespace mlc::frontend {
namespace {

struct Inputs {
  LayerValue query, value, key;
  bool hasKey = false; ///< If not, `key` is the value.
};

Inputs readInputs(LayerCall &call, int64_t maxRank) {
  LayerValues given = call.inputValues();
  size_t position = 0;
  for (const char *keyword : {"query", "value", "key"})
    if (given.size() == position++)
      given.append(call.keywordValues(keyword));
  if (given.size() < 2 || given.size() > 3)
    call.failOnInputs(llvm::formatv("needs a query, a value and perhaps a key, but has {0} inputs",
                                    given.size()));
  for (LayerValue &input : given) {
    if (input.tensor.rank() < 3 || input.tensor.rank() > maxRank ||
        input.tensor.rank() != given[0].tensor.rank())
      call.failOnInputs(llvm::formatv("needs inputs of equally many axes, from 3 to {0} with the "
                                      "batch, but '{1}' produces {2}",
                                      maxRank, input.producer, nn::toString(input.tensor.shape())));
  }
  if (nn::ShapeRef(given[1].tensor.shape()).drop_back() !=
      nn::ShapeRef(given.back().tensor.shape()).drop_back())
    call.failOnInputs("needs a value and a key that differ only on their last axis");
  return {given[0], given[1], given.back(), given.size() == 3};
}

/// Replaces the last `inputAxes` of `x` by `lengths`, as the EinsumDense in `attribute` does.
Tensor project(LayerCall &call, llvm::StringRef attribute, Tensor x, int64_t inputAxes,
               nn::ShapeRef lengths) {
  nn::Shape shape(nn::ShapeRef(x.shape()).take_back(inputAxes));
  llvm::append_range(shape, lengths);
  FanAxes fans{nn::otherAxes(inputAxes, {})};
  fans.outputs = nn::otherAxes(std::ssize(shape), fans.inputs);
  Tensor kernel = call.weight({.name = "kernel",
                               .shape = shape,
                               .defaultInitializer = "GlorotUniform",
                               .sublayer = attribute,
                               .fanAxes = fans});
  Tensor bias = call.weightIf("use_bias", {.name = "bias",
                                           .shape = nn::Shape(lengths),
                                           .defaultInitializer = "Zeros",
                                           .sublayer = attribute});
  std::string in = einsumLetters(0, inputAxes), out = einsumLetters(inputAxes, std::ssize(lengths));
  Tensor y =
      checkedEinsum(call, "..." + in + "," + in + out + "->..." + out, {nn::toFloat(x), kernel});
  return plusBias(y, bias);
}

void penalize(LayerCall &call, Tensor activity) {
  penalizeActivity(call, readRegularizer(call.settings, "activity_regularizer"), {activity});
}

/// Keras keeps these projections in the attributes "query_dense" and so on, after `prefix`.
Heads projectInputs(LayerCall &call, const Inputs &x, const std::string &prefix, int64_t queryHeads,
                    int64_t valueHeads, int64_t keyWidth, int64_t valueWidth) {
  Heads heads;
  heads.query = project(call, prefix + "query_dense", x.query.tensor, 1, {queryHeads, keyWidth});
  heads.key = project(call, prefix + "key_dense", x.key.tensor, 1, {valueHeads, keyWidth});
  if (call.settings.flag("use_gate", false))
    heads.gate =
        nn::sigmoid(project(call, "_gate_dense", x.query.tensor, 1, {queryHeads, valueWidth}));
  heads.value = project(call, prefix + "value_dense", x.value.tensor, 1, {valueHeads, valueWidth});
  for (Tensor projection : {heads.query, heads.key, heads.gate, heads.value})
    if (projection)
      penalize(call, projection);
  return heads;
}

/// Which keys each query may attend to, apart from the causal mask; null if all.
Tensor attentionMask(LayerCall &call, const Inputs &x, Tensor queryMask) {
  Tensor mask = queryMask ? nn::expandDims(queryMask, -1) : Tensor();
  for (Tensor ofKeys : {maskArgument(call, "value_mask", x.value.mask),
                        maskArgument(call, "key_mask", x.hasKey ? x.key.mask : Tensor())})
    if (ofKeys)
      mask = bothMasks(call, mask, nn::expandDims(ofKeys, -2));

  auto ahead = [&] { return stepsAhead(call, x.query.tensor.dim(1), x.value.tensor.dim(1)); };
  if (auto window = static_cast<double>(call.settings.count("sliding_window", 0)); window > 0)
    mask = bothMasks(call, mask, nn::logicalAnd(ahead() < window, ahead() > -window));
  return bothMasks(call, maskArgument(call, "attention_mask"), mask);
}

nn::Axes readAttentionAxes(Settings &settings, int64_t rank) {
  if (!settings.has("attention_axes"))
    return llvm::to_vector(llvm::seq<int64_t>(1, rank - 1));
  nn::Axes axes;
  for (int64_t axis : settings.integers("attention_axes", -kMaxLength))
    axes.push_back(axis < 0 ? axis + rank : axis);
  auto isStep = [&](int64_t axis) {
    return axis > 0 && axis < rank - 1 && llvm::count(axes, axis) == 1;
  };
  if (axes.empty() || !llvm::all_of(axes, isStep))
    settings.expected("attention_axes", "different axes between the batch and the last");
  return axes;
}

LayerValues multiHeadAttention(LayerCall &call) {
  Settings &settings = call.settings;
  Inputs x = readInputs(call, kMaxRank - 1);
  int64_t count = settings.count("num_heads"), keyWidth = settings.count("key_dim");
  nn::Shape outputShape = settings.integers("output_shape", 1);
  if (outputShape.empty())
    outputShape = {x.query.tensor.dim(-1)};
  call.checkSize(outputShape);

  Heads heads =
      projectInputs(call, x, "", count, count, keyWidth, settings.count("value_dim", keyWidth));
  // Keras takes the query's own mask, whatever this argument says.
  call.keywordValues("query_mask");
  LayerValues outputs = attend(call, heads, readAttentionAxes(settings, x.query.tensor.rank()),
                               attentionMask(call, x, x.query.mask));
  if (outputs.size() > 1)
    settings.requireUnset({"activity_regularizer"});
  outputs[0].tensor = project(call, "output_dense", outputs[0].tensor, 2, outputShape);
  outputs[0].mask = x.query.mask;
  // Keras 3 also takes the masks off the inputs themselves, which shows in a residual connection.
  for (const LayerValue &input : {x.query, x.value, x.key})
    if (input.mask && !hasOlderMasks(call))
      call.forwardPass().unmasked.push_back(input.tensor.value());
  return outputs;
}

LayerValues groupQueryAttention(LayerCall &call) {
  Settings &settings = call.settings;
  Inputs x = readInputs(call, 3);
  int64_t width = settings.count("head_dim"), queryHeads = settings.count("num_query_heads");
  int64_t valueHeads = settings.count("num_key_value_heads");
  if (queryHeads % valueHeads != 0)
    settings.expected("num_key_value_heads", "a divisor of 'num_query_heads'");

  Heads heads = projectInputs(call, x, "_", queryHeads, valueHeads, width, width);
  LayerValues outputs = attend(
      call, heads, {1}, attentionMask(call, x, maskArgument(call, "query_mask", x.query.mask)));
  outputs[0].tensor = project(call, "_output_dense", outputs[0].tensor, 2, x.query.tensor.dim(-1));
  outputs[0].mask = x.query.mask;
  // Keras counts it as the projection's activity here, and again as the layer's.
  penalize(call, outputs[0].tensor);
  return outputs;
}

} // namespace

LayerFamily multiHeadAttentionLayers() {
  // The name that Keras exports, and the class's own.
  return {{"GroupQueryAttention", groupQueryAttention},
          {"GroupedQueryAttention", groupQueryAttention},
          {"MultiHeadAttention", multiHeadAttention}};
}

} // namespace mlc::frontend
