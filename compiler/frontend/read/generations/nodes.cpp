// Before Keras 3, a node was its first argument, in which each tensor is [layer, call, result] and
// may have the keyword arguments of the whole call as a fourth element.
#include "compiler/frontend/read/arguments.h"
#include "compiler/frontend/read/generations/upgrade.h"

namespace mlc::frontend {
namespace {

constexpr const char *kConstant = "_CONSTANT_VALUE";

bool isTensor(const Json &value) {
  return value.is_array() && (value.size() == 3 || (value.size() == 4 && value[3].is_object())) &&
         value[0].is_string() && value[1].is_number_integer() &&
         (value[2].is_number_integer() || value[0] == kConstant);
}

bool isOlderNode(const Json &node) {
  return node.is_array() || (!node.empty() && !node.contains("args") && isTensor(node.front()));
}

bool hasOlderNodes(const Json &layer) {
  return llvm::any_of(member(layer, "inbound_nodes"), isOlderNode);
}

/// Visits the tensors in `value`, but not those among their keyword arguments.
void forEachTensor(Json &value, llvm::function_ref<void(Json &)> visit) {
  if (isTensor(value))
    return visit(value);
  if (value.is_structured())
    for (Json &element : value)
      forEachTensor(element, visit);
}

bool takesInitialState(llvm::StringRef className) {
  return isOneOf(className, {"Bidirectional", "GRU", "LSTM", "RNN", "SimpleRNN"}) ||
         className.starts_with("ConvLSTM");
}

/// Puts a layer's arguments where Keras 3 has them.
void arrangeArguments(Json &layer, Json &node, Upgrade &upgrade) {
  std::string className = classOf(layer);
  Json &args = node["args"], &kwargs = node["kwargs"];
  for (auto argument = kwargs.begin(); argument != kwargs.end();)
    argument = argument->is_null() ? kwargs.erase(argument) : std::next(argument);

  if (args[0].is_array() && args[0].size() > 1 && takesInitialState(className)) {
    kwargs["initial_state"] = Json::array_t(args[0].begin() + 1, args[0].end());
    args[0] = Json::array({args[0][0]});
  }
  if (upgrade.isOlder() && kwargs.contains("initial_state") && member(layer, "config").is_object())
    layer["config"]["keras2>masks"] = true;
  if (args[0].is_array() && args[0].size() == 1)
    args[0] = Json(args[0][0]);
  if (className == "MultiHeadAttention" && kwargs.contains("value")) {
    args.push_back(takeKey(kwargs, "value"));
    if (kwargs.contains("key"))
      args.push_back(takeKey(kwargs, "key"));
  }
  if (className.ends_with("Attention") && member(member(layer, "config"), "causal") == true)
    kwargs["use_causal_mask"] = true;

  // Keras 3 overrides `training`, and passes over a key of the node that it does not know.
  if (upgrade.isOlder() && member(kwargs, "training") == false)
    node["never_trains"] = true;
  if (upgrade.isOlder() && member(kwargs, "training") == true)
    upgrade.note("training", "layer '" + nameOf(layer) +
                                 "' is called with training=True, which, as in Keras 3, does not "
                                 "hold in evaluation and prediction");
}

class NodeUpgrader {
public:
  NodeUpgrader(Json &config, Upgrade &upgrade) : config(config), upgrade(upgrade) {}

  void run() {
    for (const Json &layer : config["layers"])
      if (!layersOf(layer).is_null() || isModel(layer))
        models[nameOf(layer)] = {member(layer, "inbound_nodes").size(),
                                 classOf(layer) == "Functional"};
    for (Json &layer : config["layers"])
      if (hasOlderNodes(layer))
        forEachTensor(layer["inbound_nodes"], [&](Json &tensor) { survey(tensor); });
    forEachTensor(config["output_layers"], [&](Json &tensor) { survey(tensor); });

    for (Json &layer : config["layers"])
      if (hasOlderNodes(layer))
        upgradeNodesOf(layer);
    for (const char *key : {"input_layers", "output_layers"})
      upgradeEnds(config[key]);
  }

private:
  struct NestedModel {
    size_t calls = 0;
    bool isFunctional = false;
    /// Whether the call that built it counts. That depended on the release and on how the model
    /// was built, but it shows: only calls that are needed were saved, the last among them.
    bool countsFromOne = false;
  };

  void survey(Json &tensor) {
    tensor[0] = withoutSlashes(textOf(tensor[0]));
    auto model = models.find(textOf(tensor[0]));
    if (model != models.end() && tensor[1] == model->second.calls && tensor[1] != 0)
      model->second.countsFromOne = true;
    if (tensor.size() == 4)
      forEachTensor(tensor[3], [&](Json &inner) { survey(inner); });
  }

  Json history(const Json &tensor, bool isEnd) const {
    NestedModel model = models.lookup(textOf(tensor[0]));
    int64_t call = std::clamp<int64_t>(tensor[1], -1, INT32_MAX) - model.countsFromOne;
    // Among its outputs alone, Keras 3 still counts that call.
    call += isEnd && model.isFunctional;
    return Json::array({tensor[0], call < 0 ? Json(call) : Json(uint64_t(call)), tensor[2]});
  }

  void upgradeTensors(Json &argument) const {
    forEachTensor(argument, [&](Json &tensor) {
      tensor = tensor[0] == kConstant ? tensor[2] : kerasTensor(history(tensor, /*isEnd=*/false));
    });
  }

  void upgradeNodesOf(Json &layer) const {
    bool isFunction = isOneOf(classOf(layer), {"TFOpLambda", "SlicingOpLambda"});
    for (Json &node : layer["inbound_nodes"]) {
      if (!isOlderNode(node))
        continue;
      Json kwargs = Json::object();
      forEachTensor(node, [&](Json &tensor) {
        if (tensor.size() == 4)
          kwargs = tensor[3];
      });
      upgradeTensors(node);
      upgradeTensors(kwargs);
      node = Json{{"args", Json::array({std::move(node)})}, {"kwargs", std::move(kwargs)}};
      if (!isFunction)
        arrangeArguments(layer, node, upgrade);
    }
    if (classOf(layer).ends_with("Attention") && layer.contains("config"))
      eraseKeys(layer["config"], {"causal"});
  }

  void upgradeEnds(Json &ends) const {
    forEachTensor(ends, [&](Json &tensor) {
      tensor[0] = withoutSlashes(textOf(tensor[0]));
      tensor = history(tensor, /*isEnd=*/true);
    });
    if (ends.is_array() && ends.size() == 1 && isTensor(ends[0]))
      ends = Json(ends[0]);
  }

  Json &config;
  Upgrade &upgrade;
  llvm::StringMap<NestedModel> models;
};

} // namespace

void upgradeNodes(Json &config, Upgrade &upgrade) {
  if (upgrade.isOlder() || llvm::any_of(config["layers"], hasOlderNodes))
    NodeUpgrader(config, upgrade).run();
}

} // namespace mlc::frontend
