#include "compiler/frontend/read/wrapped_models.h"

#include "compiler/frontend/read/readers.h"

namespace mlc::frontend {
namespace {

size_t addLayer(ModelDescription &model, const Layer &wrapper, const char *className, Json config) {
  auto shared = std::make_shared<const Json>(std::move(config));
  model.layers.push_back({wrapper.name, {className, shared, wrapper.object.source}, ""});
  return model.layers.size() - 1;
}

void distributeOverTime(ModelDescription &model, const Layer &wrapper) {
  if (model.inputs.size() != 1 || model.outputs.size() != 1)
    fail(model.source, llvm::formatv("layer '{0}' (TimeDistributed) needs a model with one input "
                                     "and one output, but it has {1} and {2}",
                                     wrapper.name, model.inputs.size(), model.outputs.size()));
  for (Layer &layer : model.layers)
    if (!layer.path.empty())
      layer.path = "layer/" + layer.path;

  Json own = Json::object();
  for (const auto &[key, value] : wrapper.object.config->items())
    if (key != "layer")
      own[key] = value;
  Json entering = own;
  entering.erase("activity_regularizer");
  Call enter{addLayer(model, wrapper, kEnterSteps, entering), {TensorRef{}}};
  Call leave{addLayer(model, wrapper, kLeaveSteps, own)};

  // The input moves to the front, and its place goes to the call that folds it.
  size_t input = std::exchange(model.inputs.front().call, 0);
  for (Call &call : model.calls)
    for (TensorRef *operand : operandsOf(call))
      ++operand->call;
  Call moved = std::exchange(model.calls[input], enter);
  model.calls.insert(model.calls.begin(), moved);

  TensorRef &output = model.outputs.front().tensor;
  leave.inputs = {TensorRef{}, TensorRef{output.call + 1, output.result}};
  model.calls.push_back(leave);
  output = {model.calls.size() - 1};
}

} // namespace

std::optional<ModelDescription> readWrappedModel(const Layer &layer) {
  if (layer.object.className != "TimeDistributed" || !layer.object.config)
    return std::nullopt;
  const Json &entry = member(*layer.object.config, "layer");
  std::optional<Object> inner = toObject(entry, layer.object.source);
  if (!inner)
    return std::nullopt;

  std::optional<ModelDescription> model = readWrappedModel({layer.name, *inner, ""});
  if (isModelClass(inner->className)) {
    model = ModelDescription{.source = inner->source};
    readGraph(entry, *model);
  }
  if (model)
    distributeOverTime(*model, layer);
  return model;
}

} // namespace mlc::frontend
