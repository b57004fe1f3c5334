// Takes a layer through the generations, and gives it the module that older files and `.h5` lack.
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/read/generations/upgrade.h"
#include "compiler/frontend/read/tensorflow_ops.h"

namespace mlc::frontend {
namespace {

/// No recurrent layer does, and copies within copies would double at each level.
bool mentionsLayers(const Json &config) {
  return llvm::any_of(Names{"layer", "backward_layer", "cell", "cells"},
                      [&](std::string_view key) { return config.contains(key); });
}

/// Keras 3 has the second layer go backwards in any case, and Keras 2 the other way than the first.
void addBackwardLayer(Json &config) {
  const Json &forward = member(config, "layer");
  if (config.contains("backward_layer") ||
      !isOneOf(classOf(forward), {"GRU", "LSTM", "SimpleRNN"}) ||
      member(member(forward, "config"), "go_backwards") != true ||
      mentionsLayers(member(forward, "config")))
    return;
  Json backward = forward;
  backward["config"].update({{"name", "backward_" + nameOf(forward)}, {"go_backwards", false}});
  config["backward_layer"] = std::move(backward);
}

/// An `.h5` file does not tell an operation from a layer, but only a layer can be trained.
bool isOperation(const Json &layer) {
  return !member(layer, "config").contains("trainable") && layer.contains("inbound_nodes") &&
         findLayer("keras.ops." + classOf(layer));
}

/// A layer or a cell, and not an operation.
bool isBuiltIn(const Json &layer) {
  std::string className = classOf(layer);
  return isKerasOwn(layer) && !textOf(member(layer, "module")).starts_with("keras.src.ops") &&
         (findLayer(className) || className.ends_with("Cell") || className == "StackedRNNCells");
}

} // namespace

void upgradeLayer(Json &layer, Upgrade &upgrade) {
  if (isModel(layer))
    return upgradeModel(layer, upgrade);
  if (!member(layer, "config").is_object() || !isKerasOwn(layer))
    return;
  if (upgrade.isOlder()) {
    renameKeras1Class(layer);
    renameKeras2Class(layer);
  } else if (!layer.contains("module") && isOperation(layer)) {
    return setModule(layer, moduleOfOperation(classOf(layer)));
  } else if (classOf(layer) == "GroupedQueryAttention") {
    layer["class_name"] = "GroupQueryAttention"; // Keras exports it only under this name.
  }
  std::string className = classOf(layer);
  if (!isBuiltIn(layer))
    return;

  if (upgrade.isOlder()) {
    upgradeKeras1Settings(layer, upgrade);
    upgradeKeras2Settings(layer, upgrade);
  }
  Json &config = layer["config"];
  if (className == "InputLayer")
    renameKeys(config, {{"batch_input_shape", "batch_shape"}});
  else
    upgradePolicy(config, upgrade);
  upgradeParts(config, upgrade);
  for (const char *key : kWrappedLayerKeys)
    if (Json *inner = findKey(config, key))
      upgradeLayer(*inner, upgrade);
  if (Json *cells = findKey(config, "cells"))
    for (Json &cell : *cells)
      upgradeLayer(cell, upgrade);
  if (className == "Bidirectional" && upgrade.isOlder())
    addBackwardLayer(config);

  if (className.starts_with("keras1>") || className.starts_with("LocallyConnected"))
    upgrade.notInKeras3(className, "layer '" + nameOf(layer) + "' is a " + className +
                                       ", which Keras has retired");
  if (upgrade.isOlder() || !layer.contains("module"))
    setModule(layer, "keras.layers");
}

} // namespace mlc::frontend
