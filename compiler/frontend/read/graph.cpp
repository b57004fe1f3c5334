// Reads the layers of a Keras 3 model, and how they are connected.
#include "compiler/frontend/limits.h"
#include "compiler/frontend/read/arguments.h"
#include "compiler/frontend/read/readers.h"
#include "compiler/frontend/read/settings.h"
#include "compiler/frontend/read/unique_names.h"
#include "compiler/frontend/read/wrapped_models.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlc::frontend {
namespace {

/// As Keras names a class in a weights file: "Conv2D" is "conv2d", and "ReLU" is "re_lu".
std::string groupName(llvm::StringRef name) {
  name = name.substr(name.rfind('.') + 1); // Without the module of a user's own class.
  if (name == "GroupQueryAttention")
    name = "GroupedQueryAttention"; // The class's own name, which Keras does not export.
  std::string result;
  for (auto [index, letter] : llvm::enumerate(name)) {
    bool lowerFollows = index + 1 < name.size() && llvm::isLower(name[index + 1]);
    if (index > 0 && llvm::isUpper(letter) && (lowerFollows || llvm::isLower(name[index - 1])))
      result += '_';
    result += llvm::toLower(letter);
  }
  return result;
}

bool isInput(const Layer &layer) { return layer.object.className == "InputLayer"; }

class GraphReader {
public:
  GraphReader(const Json &root, ModelDescription &model)
      : root(root), config(member(root, "config")), entries(member(config, "layers")),
        model(model) {}

  void read() {
    if (!entries.is_array() || entries.empty())
      fail(model.source, "the model needs a list of 'layers', but has " + show(entries));
    checkCount(model, entries.size(), "layers");
    readOwnSettings();
    for (const Json &entry : entries)
      readLayer(entry);
    if (member(root, "class_name") == "Sequential" || member(root, "class_name") == "Pipeline")
      connectSequential();
    else
      connectFunctional();
    sortCalls(model);
    inlineModels(model, readNestedModels());
  }

private:
  struct CallRange {
    size_t first = 0, count = 0;
  };

  /// Where a tensor stands among a model's inputs or outputs.
  struct Place {
    std::string key; ///< Empty unless it is in a dictionary.
    int depth = 0;
  };

  void readOwnSettings() {
    Json own = Json::object();
    for (const auto &[key, value] : config.items())
      if (key != "layers")
        own[key] = value;
    Settings settings({"Model", std::make_shared<const Json>(own), model.source}, "the model");
    model.name = settings.text("name", "model");
    model.trainable = settings.flag("trainable", true);
    settings.choiceOrNone("dtype", {"float32"});
    settings.ignore({"input_layers", "output_layers", "build_input_shape"});
    settings.finish();
  }

  void readLayer(const Json &entry) {
    std::optional<Object> object = toObject(entry, model.source);
    const Json &name =
        entry.contains("name") ? entry["name"] : member(member(entry, "config"), "name");
    if (!object || !name.is_string() || name == "")
      fail(model.source, llvm::formatv("layer number {0} needs a 'class_name', a 'config' and a "
                                       "'name', but is {1}",
                                       model.layers.size() + 1, show(entry)));
    Layer layer{name, *object};
    if (!layer.isOperation())
      layer.path = "layers/" + groupNames.take(groupName(object->className));
    if (!layerIndex.try_emplace(layer.name, model.layers.size()).second)
      fail(model.source, "two layers are named '" + layer.name + "', but names must be unique");
    model.layers.push_back(std::move(layer));
  }

  NestedModels readNestedModels() const {
    NestedModels nested;
    for (auto [index, layer] : llvm::enumerate(model.layers)) {
      const auto &[className, config, source] = layer.object;
      if (std::optional<ModelDescription> wrapped = readWrappedModel(layer))
        nested[index] = std::move(*wrapped);
      if (!isModelClass(className))
        continue;
      nested[index].source = source;
      readGraph(kerasObject(className, *config), nested[index]);
    }
    return nested;
  }

  void addOutput(TensorRef tensor, const Place &place) {
    std::string name = outputNames.take(model.layerOf(tensor.call).name);
    model.outputs.push_back({name, place.key.empty() ? name : place.key, tensor, place.depth > 1});
  }

  /// A Sequential model that was saved before it was built has no InputLayer.
  Layer impliedInput() const {
    const Json &shape = config.contains("build_input_shape")
                            ? config["build_input_shape"]
                            : member(member(root, "build_config"), "input_shape");
    auto settings = std::make_shared<const Json>(Json{{"batch_shape", shape}});
    return {"input_layer", {"InputLayer", settings, model.source}, ""};
  }

  void connectSequential() {
    if (!isInput(model.layers.front()))
      model.layers.insert(model.layers.begin(), impliedInput());
    model.layers.front().path.clear();
    model.calls.push_back({});
    for (size_t index = 1; index < model.layers.size(); ++index)
      model.calls.push_back({index, {TensorRef{index - 1, 0}}, {}});
    model.inputs.push_back({});
    addOutput({model.calls.size() - 1, 0}, {});
  }

  /// `history` is Keras's [layer name, number of its call, number of the result].
  TensorRef resolve(const Json &history, const std::string &user, bool isEnd = false) const {
    if (!history.is_array() || history.size() != 3 || !history[0].is_string() ||
        !history[1].is_number_unsigned() || !history[2].is_number_unsigned())
      fail(model.source,
           user + " must name a tensor as [layer, call, result], but has " + show(history));
    std::string name = history[0];
    auto layer = layerIndex.find(name);
    if (layer == layerIndex.end())
      fail(model.source, user + " refers to layer '" + name + "', which the model does not have");
    CallRange calls = callsOf[layer->second];
    size_t number = history[1];
    // Among a model's inputs and outputs, Keras numbers a nested model's calls from 1.
    if (isEnd && number > 0 && model.layers[layer->second].object.className == "Functional")
      --number;
    if (number >= calls.count)
      fail(model.source, llvm::formatv("{0} refers to call {1} of layer '{2}', which has {3}, "
                                       "numbered from 0",
                                       user, number, name, calls.count));
    return {calls.first + number, history[2]};
  }

  /// An array among the inputs of `user` becomes an operation of its own.
  TensorRef addConstant(const Json &values, const std::string &user) {
    checkCount(model, model.calls.size() + 1, "calls of layers");
    model.layers.push_back({user + "/constant", {"keras.ops.Array", nullptr, model.source}});
    model.calls.push_back({.layer = model.layers.size() - 1,
                           .constants = std::make_shared<const Json>(Json{{"0", values}})});
    return {model.calls.size() - 1, 0};
  }

  Call readCall(const Json &node, size_t index) {
    Layer layer = model.layers[index];
    std::string user = "layer '" + layer.name + "'";
    if (!member(node, "args").is_array())
      fail(model.source, user + " needs 'args' in each inbound node, but has " + show(node));
    Call call{.layer = index, .neverTrains = member(node, "never_trains") == true};
    readArguments(node, layer,
                  {[&](const Json &history) { return resolve(history, user); },
                   [&](const Json &values) { return addConstant(values, layer.name); }},
                  call);
    return call;
  }

  /// Visits one tensor, or a list or dictionary of them, in Keras's order.
  void forEachEnd(const Json &ends, const std::string &user, const Place &place,
                  llvm::function_ref<void(TensorRef, const Place &)> visit) const {
    if (!ends.is_structured() || ends.empty() || ends.front().is_primitive())
      return visit(resolve(ends, user, /*isEnd=*/true), place);
    for (const auto &[name, end] : ends.items())
      forEachEnd(end, user, {ends.is_object() ? name : "", place.depth + 1}, visit);
  }

  void connectFunctional() {
    for (auto [index, layer] : llvm::enumerate(model.layers)) {
      size_t count = isInput(layer) ? 1 : member(entries[index], "inbound_nodes").size();
      checkCount(model, model.calls.size() + count, "calls of layers");
      callsOf.push_back({model.calls.size(), count});
      model.calls.insert(model.calls.end(), count, Call{index});
    }
    for (auto [index, calls] : llvm::enumerate(callsOf)) {
      size_t call = calls.first;
      if (!isInput(model.layers[index]))
        for (const Json &node : member(entries[index], "inbound_nodes"))
          model.calls[call++] = readCall(node, index);
    }

    std::vector<bool> listed(model.calls.size());
    forEachEnd(member(config, "input_layers"), "'input_layers'", {}, [&](TensorRef tensor, auto &) {
      const Layer &layer = model.layerOf(tensor.call);
      if (!isInput(layer) || listed[tensor.call])
        fail(model.source,
             "'input_layers' must list each InputLayer once, but has layer '" + layer.name + "'");
      listed[tensor.call] = true;
      model.inputs.push_back({tensor.call});
    });
    forEachEnd(member(config, "output_layers"), "'output_layers'", {},
               [&](TensorRef tensor, const Place &place) {
                 checkCount(model, model.outputs.size() + 1, "outputs");
                 addOutput(tensor, place);
               });
  }

  const Json &root, &config, &entries;
  ModelDescription &model;
  llvm::StringMap<size_t> layerIndex;
  std::vector<CallRange> callsOf;
  UniqueNames groupNames, outputNames;
};

} // namespace

void checkCount(const ModelDescription &model, size_t count, llvm::StringRef what) {
  if (count > kMaxLayers)
    fail(model.source,
         llvm::formatv("the model has more than the limit of {0} {1}", kMaxLayers, what));
}

void readGraph(const Json &root, ModelDescription &model) { GraphReader(root, model).read(); }

} // namespace mlc::frontend
