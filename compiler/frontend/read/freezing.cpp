// `--freeze` and `--unfreeze` edit the model's JSON, so a saved model remembers them too.
#include "compiler/frontend/read/readers.h"
#include "runtime/support/pattern.h"

#include "llvm/ADT/StringExtras.h"

namespace mlc::frontend {
namespace {

bool isOperation(const Json &entry) {
  return textOf(member(entry, "module")).starts_with("keras.src.ops");
}

/// Calls `visit` with the configuration of each layer that could have weights.
void forEachLayer(Json &config, llvm::function_ref<void(Json &)> visit) {
  auto visitEntry = [&](Json &entry) {
    if (member(entry, "config").is_object() && member(entry, "class_name") != "InputLayer" &&
        !isOperation(entry))
      visit(entry["config"]);
  };
  for (const char *key : kWrappedLayerKeys)
    if (config.contains(key))
      visitEntry(config[key]);
  for (const char *key : kLayerListKeys)
    if (member(config, key).is_array())
      llvm::for_each(config[key], visitEntry);
}

void setTrainable(Json &config, bool trainable) {
  config["trainable"] = trainable;
  forEachLayer(config, [&](Json &inner) { setTrainable(inner, trainable); });
}

/// Says whether any layer matched, and collects the names of those that did not.
bool apply(Json &model, const std::string &scope, const Pattern &pattern, bool trainable,
           std::vector<std::string> &others) {
  bool matched = false;
  forEachLayer(model, [&](Json &config) {
    std::string name = textOf(member(config, "name")).str();
    if (pattern.matchesWhole(name) || pattern.matchesWhole(scope + name)) {
      setTrainable(config, trainable);
      matched = true;
    } else {
      others.push_back(name);
      matched |= apply(config, scope + name + "/", pattern, trainable, others);
    }
  });
  if (matched && trainable)
    model["trainable"] = true;
  return matched;
}

} // namespace

void applyFreezing(Json &root, llvm::ArrayRef<Freezing> flags) {
  constexpr size_t kMostNames = 12;
  Json &model = root["config"];
  // Such a model trains nothing, so unfreezing some layers must not bring the others back.
  if (!flags.empty() && member(model, "trainable") == false)
    setTrainable(model, false);
  for (const Freezing &flag : flags) {
    const char *name = flag.trainable ? "--unfreeze" : "--freeze";
    std::vector<std::string> layers;
    if (!apply(model, "", Pattern(name, flag.pattern), flag.trainable, layers))
      fail(name, show(flag.pattern) + " matches no layer's whole name\nnote: the layers are " +
                     llvm::join(llvm::ArrayRef(layers).take_front(kMostNames), ", ") +
                     (layers.size() > kMostNames ? " and more, which mlc summary lists" : ""));
  }
}

} // namespace mlc::frontend
