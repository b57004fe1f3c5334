#include "compiler/frontend/import/layer_call.h"

#include "compiler/frontend/training/constraints.h"
#include "compiler/origins.h"

namespace mlc::frontend {

Settings layerSettings(const Layer &layer) {
  return {layer.object, "layer '" + layer.name + "' (" + layer.object.className + ")"};
}

bool readCommonSettings(Settings &settings) {
  settings.ignore({"name"});
  // These give small whole numbers, which are the same in any type.
  if (llvm::is_contained({"CategoryEncoding", "Discretization", "IntegerLookup"},
                         settings.className()))
    settings.choiceOrNone("dtype", {"float32", "int32", "int64"});
  else
    settings.choiceOrNone("dtype", {"float32"});
  return settings.flag("trainable", true);
}

void checkSize(const Settings &settings, nn::ShapeRef shape, int64_t batchSize) {
  if (std::ssize(shape) > kMaxRank)
    settings.fail(
        llvm::formatv("needs a tensor of {0} axes, but the limit is {1}", shape.size(), kMaxRank));
  uint64_t elements = 1;
  for (int64_t length : shape)
    elements = llvm::SaturatingMultiply<uint64_t>(
        elements, nn::isBatch(length) ? -length * batchSize : length);
  if (elements > kMaxElements || llvm::any_of(shape, [](int64_t n) { return n > kMaxLength; }))
    settings.fail(llvm::formatv("needs a tensor of shape {0}, but the limits are {1} values in "
                                "all, at a batch of {2}, and {3} along an axis",
                                nn::toString(shape), kMaxElements, batchSize, kMaxLength));
}

LayerCall::LayerCall(const Layer &layer, ForwardPass &pass, std::vector<Weight> &weights,
                     LayerValues inputs, KeywordInputs keywordInputs,
                     std::shared_ptr<const Json> constants)
    : settings(layerSettings(layer)),
      arguments({layer.object.className, std::move(constants), layer.object.source},
                "the call of layer '" + layer.name + "' (" + layer.object.className + ")"),
      layer(layer), pass(pass), weights(weights), positionalInputs(std::move(inputs)),
      keywordInputs(std::move(keywordInputs)),
      trainable(!layer.isOperation() && readCommonSettings(settings)) {
  if (layer.isOperation())
    settings.ignore({"name"});
}

LayerCall LayerCall::sublayer(Settings ownSettings, llvm::StringRef attribute, LayerValues inputs,
                              KeywordInputs keywords) const {
  LayerCall inner(layer, pass, weights, std::move(inputs), std::move(keywords), nullptr);
  inner.settings = std::move(ownSettings);
  inner.trainable = readCommonSettings(inner.settings) && trainable;
  inner.scope = scoped(attribute);
  return inner;
}

std::string LayerCall::scoped(llvm::StringRef sublayer) const {
  return scope + (scope.empty() || sublayer.empty() ? "" : "/") + sublayer.str();
}

const LayerValue &LayerCall::inputValue() const {
  if (positionalInputs.size() != 1)
    failOnInputs(llvm::formatv("needs one input, but has {0}", positionalInputs.size()));
  return positionalInputs.front();
}

Tensor LayerCall::input(int64_t minRank, int64_t maxRank) const {
  Tensor x = inputValue().tensor;
  if (x.rank() < minRank || x.rank() > maxRank)
    failOnInputs(llvm::formatv("needs an input of {0}{1} axes, the batch included, but it has {2}",
                               minRank == maxRank ? "" : "at least ", minRank, x.rank()),
                 "a Reshape layer before it can add or merge axes");
  return nn::toFloat(x);
}

Tensors LayerCall::inputs() const {
  if (positionalInputs.empty())
    settings.fail("needs inputs, but has none");
  Tensors tensors;
  for (const LayerValue &input : positionalInputs)
    tensors.push_back(nn::toFloat(input.tensor));
  return tensors;
}

Tensors LayerCall::inputsToMove() const {
  Tensors tensors = llvm::map_to_vector(positionalInputs, std::mem_fn(&LayerValue::tensor));
  auto types = llvm::map_range(tensors, std::mem_fn(&Tensor::elementType));
  return !tensors.empty() && llvm::all_equal(types) ? tensors : inputs();
}

LayerValues LayerCall::keywordValues(const std::string &keyword) {
  auto entry = keywordInputs.extract(keyword);
  return entry ? entry.mapped() : LayerValues();
}

Tensor LayerCall::keywordInput(const std::string &keyword) {
  LayerValues values = keywordValues(keyword);
  if (values.size() > 1)
    settings.fail(llvm::formatv("needs one tensor as '{0}', but has {1}", keyword, values.size()));
  return values.empty() ? Tensor() : nn::toFloat(values.front().tensor);
}

const Weight *LayerCall::findWeight(llvm::StringRef name, llvm::StringRef sublayer) const {
  auto found = llvm::find_if(weights, [&](const Weight &weight) {
    return pass.function.program.describe(weight.variable).name == name &&
           weight.sublayer == scoped(sublayer);
  });
  return found == weights.end() ? nullptr : &*found;
}

const Weight &LayerCall::declareWeight(const WeightSpec &spec) {
  checkSize(spec.shape);
  std::string owner = scoped(spec.sublayer);
  auto index = std::ranges::count(weights, owner, &Weight::sublayer);
  std::string group = owner.empty() ? layer.path : layer.path + "/" + owner;
  abi::Variable description{.layer = layer.name,
                            .name = spec.name.str(),
                            .path = group + "/vars/" + std::to_string(index),
                            .shape = {spec.shape.begin(), spec.shape.end()},
                            .adapts = spec.adapts};
  // To Keras None is not the layer's default, but that of `add_weight`.
  std::string key = spec.prefix.str() + "_initializer";
  Initializer initializer = spec.initializer;
  if (!initializer)
    initializer = makeInitializer(
        settings.child(key, settings.isNone(key) ? "GlorotUniform" : spec.defaultInitializer),
        spec.shape, spec.fanAxes);
  return weights.emplace_back(
      Weight{.variable = pass.function.program.declare(description, layerAt(builder().getLoc()),
                                                       initializer),
             .trainable = trainable && spec.trainable,
             .regularizer = readRegularizer(settings, spec.prefix.str() + "_regularizer"),
             .constraint = readConstraint(settings, spec.prefix.str() + "_constraint", spec.shape),
             .sublayer = owner});
}

/// They are read only when the weight is declared.
static void ignoreSettingsOf(const WeightSpec &spec, Settings &settings) {
  for (const char *suffix : {"_initializer", "_regularizer", "_constraint"})
    settings.ignore({spec.prefix.str() + suffix});
}

Tensor LayerCall::weight(const WeightSpec &spec) {
  ignoreSettingsOf(spec, settings);
  const Weight *known = findWeight(spec.name, spec.sublayer);
  Tensor value = pass.function.read((known ? *known : declareWeight(spec)).variable);
  if (value.shape() != spec.shape)
    failOnInputs(llvm::formatv("is shared, so its calls must agree on the shape of its {0}, but "
                               "they need {1} and {2}",
                               spec.name, nn::toString(value.shape()), nn::toString(spec.shape)));
  return value;
}

Tensor LayerCall::weightIf(llvm::StringRef flag, const WeightSpec &spec) {
  if (settings.flag(flag, true))
    return weight(spec);
  ignoreSettingsOf(spec, settings);
  return {};
}

Tensor LayerCall::knownWeight(llvm::StringRef name) const {
  const Weight *known = findWeight(name, "");
  return known ? pass.function.read(known->variable) : Tensor();
}

void LayerCall::update(llvm::StringRef name, Tensor value) {
  pass.function.write(findWeight(name, "")->variable, value);
}

VariableId LayerCall::rowState(size_t index, nn::ShapeRef shape) const {
  if (shape.front() != nn::kBatch)
    settings.fail("is stateful, so it needs one sequence for each row of the batch");
  abi::Variable description{.name = layer.name,
                            .path = "states/" + layer.path + "/" + scoped(std::to_string(index)),
                            .role = abi::Role::RowState,
                            .shape = shape.vec()};
  description.shape.front() = pass.batchSize;
  VariableId id = pass.function.program.declareOnce(description, layerAt(builder().getLoc()));
  if (pass.function.program.describe(id).shape != description.shape)
    failOnInputs("is stateful and shared, so its calls must agree on the shape of its state");
  return id;
}

Tensor LayerCall::randomKey(std::optional<int64_t> seed) {
  TrainingState &training = *pass.training;
  if (!seed)
    return nn::deriveKey(training.key, static_cast<double>(training.randomSites++));
  Tensor key = nn::deriveKey(keyForSeed(builder(), *seed), training.iteration);
  return nn::deriveKey(key, static_cast<double>(training.seededDraws[layer.name]++));
}

void LayerCall::checkSize(nn::ShapeRef shape) const {
  frontend::checkSize(settings, shape, pass.batchSize);
}

void LayerCall::failOnInputs(const llvm::Twine &message, const llvm::Twine &remedy) const {
  constexpr size_t kMostNotes = 10;
  std::string text = message.str();
  for (const LayerValue &input : llvm::ArrayRef(positionalInputs).take_front(kMostNotes))
    text += llvm::formatv("\nnote: '{0}' produces {1}", input.producer,
                          nn::toString(input.tensor.shape()));
  settings.fail(text + (remedy.isTriviallyEmpty() ? "" : "\nnote: ") + remedy);
}

void LayerCall::finish() {
  settings.finish();
  arguments.finish();
  if (!keywordInputs.empty())
    settings.fail("is called with the argument '" + keywordInputs.begin()->first +
                  "', which mlc does not support");
}

} // namespace mlc::frontend
