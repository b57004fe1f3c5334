#include "compiler/frontend/import/describe.h"

#include "compiler/frontend/read/json.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Path.h"

namespace mlc::frontend {

void describeLayers(const ModelDescription &description, abi::Model &model) {
  llvm::StringMap<int64_t> byPath;
  for (const Layer &layer : description.layers) {
    // To the runtime, a model in TimeDistributed is a part of that layer, as any wrapped layer is.
    if (layer.path.empty() || llvm::StringRef(layer.path).contains("/layer/"))
      continue;
    bool isModel = layer.isModel && layer.object.className != "TimeDistributed";
    int64_t parent = layer.parent ? byPath.at(description.layers[*layer.parent].path) : -1;
    byPath[layer.path] = std::ssize(model.layers);
    model.layers.push_back({layer.name, layer.object.className, layer.path, parent, isModel});
  }
  for (abi::Variable &weight : model.variables) {
    if (weight.role != abi::Role::Weight)
      continue;
    llvm::StringRef group = weight.path;
    while (!byPath.contains(group))
      group = llvm::sys::path::parent_path(group);
    weight.owner = byPath.at(group);
  }
}

std::map<std::string, std::string> describeTraining(const ModelDescription &description) {
  std::map<std::string, std::string> settings;
  auto addSettings = [&](const std::string &prefix, const Object &object) {
    if (object.config)
      for (const auto &[key, value] : object.config->items())
        if (key != "name" && !value.is_null())
          settings[prefix + "." + key] = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  if (description.optimizer)
    addSettings("optimizer", *description.optimizer);
  for (const Output &output : description.outputs) {
    std::string key = description.outputs.size() == 1 ? "loss" : output.logName + "_loss";
    if (output.loss) {
      settings[key] = output.loss->className;
      addSettings(key, *output.loss);
    }
    if (output.lossWeight != 1)
      settings[key + "_weight"] = show(output.lossWeight);
  }
  return settings;
}

} // namespace mlc::frontend
