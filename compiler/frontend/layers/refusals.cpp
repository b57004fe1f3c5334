#include "compiler/frontend/layers/refusals.h"

#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/read/json.h"

namespace mlc::frontend {
namespace {

constexpr const char *kRunsPython = "it runs Python code", *kTakesText = "it works on strings",
                     *kRebuild = "build what it computes from Keras's own layers and keras.ops";
constexpr const char *kMixesRows = "it mixes the rows of a batch, and their labels too",
                     *kAugmentBefore = "apply it to the data beforehand",
                     *kChangesShape = "it gives each batch another shape",
                     *kUseZoom = "use RandomZoom, which keeps the shape";

constexpr RefusedLayer kRefusedLayers[] = {
    {"Lambda", kRunsPython,
     "apply keras.ops to the tensors directly, or use a layer such as Rescaling or Activation"},
    {"FlaxLayer", kRunsPython, kRebuild},
    {"JaxLayer", kRunsPython, kRebuild},
    {"TorchModuleWrapper", kRunsPython, kRebuild},
    {"TFSMLayer", "it runs a TensorFlow SavedModel", kRebuild},
    {"TextVectorization", kTakesText,
     "apply it to the data beforehand, and give the model the token ids in an int32 Input"},
    {"StringLookup", kTakesText,
     "give the model the ids in an int32 Input, or encode a CSV column with --one-hot"},
    {"Hashing", "it hashes strings, and numbers as strings",
     "apply it to the data beforehand, and give the model the bins in an int32 Input"},
    {"HashedCrossing", "it hashes strings, and numbers as strings",
     "apply it to the data beforehand, and give the model the bins in an int32 Input"},
    {"AddLoss", "it stands for model.add_loss", "make that tensor an output, and give it a loss"},
    {"AddMetric", "it stands for model.add_metric", "remove that call, and use --metrics"},
    {"MixUp", kMixesRows, kAugmentBefore},
    {"CutMix", kMixesRows, kAugmentBefore},
    {"RandomHeight", kChangesShape, kUseZoom},
    {"RandomWidth", kChangesShape, kUseZoom},
    {"MaxNumBoundingBoxes", "it pads a dictionary of boxes, which belongs to the labels",
     kAugmentBefore},
};

std::string explain(llvm::StringRef className) {
  className.consume_front("tf_keras.src.engine.base_layer.");
  className.consume_front("keras.src.engine.base_layer.");
  for (const RefusedLayer &layer : kRefusedLayers)
    if (className == layer.className)
      return std::string(layer.reason) + "; " + layer.remedy;
  if (className.starts_with("keras.ops.") || className.starts_with("tf."))
    return "mlc lacks this operation; build it from others";
  return std::string("a custom class is Python code, which the file does not hold; ") + kRebuild;
}

class Refusals {
public:
  explicit Refusals(const std::string &source) : source(source) {}

  /// `place` says what the layer is in, if anything.
  void check(const Object &layer, const std::string &name, const std::string &place,
             bool isWrapped) {
    std::string label = "'" + name + "'" + place;
    if (!findLayer(layer.className) && !(isWrapped && isPartOfWrapper(layer.className)))
      namesByClass[layer.className].push_back(label);
    else if (layer.config)
      checkWithin(*layer.config, isWrapped ? place : " in " + label);
  }

  void report() const {
    if (namesByClass.empty())
      return;
    std::string message = "the model has layers that mlc does not support:";
    for (const auto &[className, names] : namesByClass)
      message +=
          "\n  " + className + ": " + llvm::join(names, ", ") + "\n    " + explain(className);
    fail(source, message + "\nnote: the manual's page supported.md lists the layers that mlc has");
  }

private:
  void checkWithin(const Json &config, const std::string &place) {
    for (const char *key : kWrappedLayerKeys)
      checkWrapped(member(config, key), place);
    for (const char *key : kLayerListKeys)
      for (const Json &entry : member(config, key))
        checkWrapped(entry, place);
  }

  void checkWrapped(const Json &entry, const std::string &place) {
    std::optional<Object> layer = entry.is_object() ? toObject(entry, source) : std::nullopt;
    if (!layer)
      return;
    const Json &name = member(member(entry, "config"), "name");
    check(*layer, name.is_string() ? name.get<std::string>() : layer->className, place, true);
  }

  const std::string &source;
  std::map<std::string, std::vector<std::string>> namesByClass;
};

} // namespace

std::span<const RefusedLayer> refusedLayers() { return kRefusedLayers; }

bool isPartOfWrapper(llvm::StringRef className) {
  return isModelClass(className) ||
         llvm::is_contained({"SimpleRNNCell", "LSTMCell", "GRUCell", "StackedRNNCells"}, className);
}

void refuseUnsupportedLayers(const ModelDescription &model) {
  Refusals refusals(model.source);
  for (const Layer &layer : model.layers)
    if (!layer.isModel)
      refusals.check(layer.object, layer.name,
                     layer.parent ? " in '" + model.layers[*layer.parent].name + "'" : "", false);
  refusals.report();
}

} // namespace mlc::frontend
