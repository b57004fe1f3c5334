#include "compiler/frontend/import/network.h"

#include "compiler/frontend/import/inputs.h"
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/layers/refusals.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlc::frontend {
namespace {

void dropMasks(std::vector<LayerValues> &results, llvm::ArrayRef<mlir::Value> unmasked) {
  for (mlir::Value tensor : unmasked)
    for (LayerValues &values : results)
      for (LayerValue &value : values)
        if (value.tensor.value() == tensor)
          value.mask = {};
}

/// The generations agree on a sum or a concatenation of inputs that all have one mask.
bool dependsOnOlderMasks(const LayerCall &call) {
  auto masks = llvm::map_range(call.inputValues(), [](auto &input) { return input.mask.value(); });
  bool isPlain =
      llvm::is_contained({"Add", "Average", "Concatenate", "Subtract"}, call.settings.className());
  return call.settings.has("keras2>masks") &&
         llvm::count(masks, mlir::Value()) < std::ssize(call.inputValues()) &&
         !(isPlain && llvm::all_equal(masks));
}

/// It only passes on an argument of its nested model.
bool isInnerInput(const Layer &layer) {
  return layer.parent && layer.object.className == "InputLayer";
}

/// Names are unique only within one model, and the step has three parts with names of their own.
std::vector<std::string> labelLayers(const ModelDescription &model) {
  llvm::StringMap<int> uses;
  for (const Layer &layer : model.layers)
    ++uses[layer.name];
  std::vector<std::string> labels;
  for (const Layer &layer : model.layers) {
    bool isTaken = (layer.parent && uses[layer.name] > 1) ||
                   llvm::is_contained({"loss", "metrics", "optimizer"}, layer.name);
    const std::string &outer = layer.parent ? labels[*layer.parent] : model.name;
    labels.push_back(isTaken ? outer + "/" + layer.name : layer.name);
  }
  return labels;
}

} // namespace

nn::Shape withBatch(nn::ShapeRef rowShape) {
  nn::Shape shape{nn::kBatch};
  llvm::append_range(shape, rowShape);
  return shape;
}

Network::Network(const ModelDescription &model, int64_t batchSize)
    : model(model), batchSize(batchSize), weights(model.layers.size()), labels(labelLayers(model)) {
  refuseUnsupportedLayers(model);
  for (const Input &input : model.inputs)
    inputPorts.push_back(describeInput(model.layerOf(input.call), input.givenLengths, batchSize));
}

LayerValue Network::lookUp(const std::vector<LayerValues> &results, TensorRef tensor) const {
  const Layer &layer = model.layerOf(tensor.call);
  if (tensor.result >= results[tensor.call].size())
    layerSettings(layer).fail(llvm::formatv("is asked for its output {0}, but has {1}, numbered "
                                            "from 0",
                                            tensor.result, results[tensor.call].size()));
  LayerValue value = results[tensor.call][tensor.result];
  value.producer = layer.name;
  return value;
}

LayerValues Network::runCall(const Call &call, ForwardPass &pass,
                             const std::vector<LayerValues> &results) {
  auto lookUpAll = [&](const std::vector<TensorRef> &tensors) {
    return llvm::map_to_vector<1>(tensors, [&](TensorRef ref) { return lookUp(results, ref); });
  };
  LayerCall::KeywordInputs keywordInputs;
  for (const auto &[keyword, tensors] : call.keywordInputs)
    keywordInputs[keyword] = lookUpAll(tensors);

  const Layer &layer = model.layers[call.layer];
  pass.function.locateAt(labels[call.layer]);
  LayerValues inputs = lookUpAll(call.inputs);
  if (isInnerInput(layer) && inputs.size() == 1)
    return {enterNestedModel(model, layer, inputs.front(), keywordInputs["mask"])};
  if (!layer.isOperation())
    requireBatchFirst(layer, inputs);
  llvm::SaveAndRestore mode(pass.training, call.neverTrains ? nullptr : pass.training);
  LayerCall layerCall(layer, pass, weights[call.layer], inputs, keywordInputs, call.constants);
  if (dependsOnOlderMasks(layerCall))
    olderMasks = "layer '" + layer.name + "' treats masks as Keras 2 did";
  return runLayer(layerCall);
}

Network::Result Network::run(FunctionBuilder &function, TrainingState *training, bool isAdapting) {
  ForwardPass pass{function, batchSize, training};
  pass.isAdapting = isAdapting;
  pass.hasChannelsFirst = llvm::any_of(model.layers, [](const Layer &layer) {
    return layerSettings(layer).text("data_format", "") == "channels_first";
  });
  std::vector<LayerValues> results(model.calls.size());
  for (auto [input, port] : llvm::zip_equal(model.inputs, inputPorts)) {
    function.locateAt(labels[model.calls[input.call].layer]);
    Tensor argument = function.addArgument(withBatch(port.rowShape), port.dtype);
    pass.inputs[argument.value()] = &port;
    results[input.call] = {argument};
  }

  Result result;
  outputShapes.assign(model.calls.size(), {});
  for (auto [call, values, shapes] : llvm::zip_equal(model.calls, results, outputShapes)) {
    if (values.empty())
      values = runCall(call, pass, results);
    for (const LayerValue &value : values)
      shapes.push_back(value.tensor.shape());
    dropMasks(results, std::exchange(pass.unmasked, {}));
  }
  result.activityPenalties = pass.activityPenalties;
  result.adaptations = pass.adaptations;
  for (const Output &output : model.outputs) {
    LayerValue &value = result.outputs.emplace_back(lookUp(results, output.tensor));
    function.locateAt(labels[model.calls[output.tensor.call].layer]);
    if (value.tensor.rank() == 0 || value.tensor.dim(0) != nn::kBatch)
      fail(model.source, "output '" + output.name +
                             "' needs one row for each of the batch, but is " +
                             nn::toString(value.tensor.shape()));
    value.tensor = nn::toFloat(value.tensor);
  }
  return result;
}

std::vector<Weight> Network::trainableWeights() const {
  if (!model.trainable)
    return {};
  std::vector<Weight> trainable;
  for (const std::vector<Weight> &ofLayer : weights)
    llvm::copy_if(ofLayer, std::back_inserter(trainable), std::mem_fn(&Weight::trainable));
  return trainable;
}

bool Network::adapts(const ProgramBuilder &program) const {
  return llvm::any_of(weights, [&](const std::vector<Weight> &ofLayer) {
    return llvm::any_of(ofLayer, [&](auto &one) { return program.describe(one.variable).adapts; });
  });
}

std::vector<LayerSummary> Network::summarize(const ProgramBuilder &program) const {
  std::vector<LayerSummary> summaries;
  for (auto [layer, label, ofLayer] : llvm::zip_equal(model.layers, labels, weights)) {
    if (isInnerInput(layer))
      continue;
    LayerSummary summary{.name = layer.name, .className = layer.object.className, .label = label};
    for (auto outer = layer.parent; outer; outer = model.layers[*outer].parent)
      ++summary.depth;
    for (const Weight &weight : ofLayer)
      (model.trainable && weight.trainable ? summary.trainableParameters
                                           : summary.fixedParameters) +=
          abi::elementCount(program.describe(weight.variable).shape);
    summaries.push_back(std::move(summary));
  }
  for (const CallSummary &call : summarizeCalls())
    llvm::append_range(summaries[call.layer].outputShapes, call.outputShapes);
  return summaries;
}

std::vector<CallSummary> Network::summarizeCalls() const {
  // The summaries lack the inner inputs, so layers and calls have other numbers there.
  std::vector<size_t> layerNumbers, callNumbers;
  for (size_t next = 0; const Layer &layer : model.layers)
    layerNumbers.push_back(isInnerInput(layer) ? next : next++);
  std::vector<CallSummary> summaries;
  for (auto [call, shapes] : llvm::zip_equal(model.calls, outputShapes)) {
    CallSummary summary{.layer = layerNumbers[call.layer], .outputShapes = shapes};
    for (TensorRef input : call.inputs)
      summary.inputs.push_back(callNumbers[input.call]);
    if (isInnerInput(model.layers[call.layer])) {
      callNumbers.push_back(summary.inputs.front());
      continue;
    }
    for (const auto &[keyword, inputs] : call.keywordInputs)
      for (TensorRef input : inputs)
        summary.inputs.push_back(callNumbers[input.call]);
    callNumbers.push_back(summaries.size());
    summaries.push_back(std::move(summary));
  }
  for (const Output &output : model.outputs)
    summaries[callNumbers[output.tensor.call]].isOutput = true;
  return summaries;
}

} // namespace mlc::frontend
