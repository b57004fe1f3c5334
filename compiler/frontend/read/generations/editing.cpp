#include "compiler/frontend/read/generations/editing.h"

namespace mlc::frontend {

std::string classOf(const Json &object) { return textOf(member(object, "class_name")).str(); }

std::string nameOf(const Json &layer) {
  return textOf(member(layer.contains("name") ? layer : member(layer, "config"), "name")).str();
}

bool isOneOf(llvm::StringRef name, Names names) { return llvm::is_contained(names, name); }

std::string renamed(llvm::StringRef name, llvm::ArrayRef<Renaming> table) {
  const Renaming *found = std::ranges::find(table, name, &Renaming::from);
  return (found == table.end() ? name : found->to).str();
}

std::string withoutSlashes(llvm::StringRef name) {
  std::string result = name.str();
  std::ranges::replace(result, '/', '_');
  return result;
}

Json *findKey(Json &object, std::string_view key) {
  auto found = object.find(key);
  return found == object.end() ? nullptr : &*found;
}

Json takeKey(Json &object, std::string_view key) {
  auto found = object.find(key);
  if (found == object.end())
    return nullptr;
  Json value = std::move(*found);
  object.erase(found);
  return value;
}

void eraseKeys(Json &object, Names keys) {
  for (llvm::StringRef key : keys)
    takeKey(object, key);
}

void eraseDefault(Json &object, std::string_view key, const Json &value) {
  if (member(object, key) == value || member(object, key).is_null())
    takeKey(object, key);
}

void renameKeys(Json &object, llvm::ArrayRef<Renaming> table) {
  for (auto [from, to] : table)
    if (findKey(object, from))
      object[to.str()] = takeKey(object, from);
}

bool isKerasOwn(const Json &object) {
  llvm::StringRef className = textOf(member(object, "class_name"));
  if (!object.contains("module"))
    return !className.contains('>') || className.starts_with("keras1>");
  return isOneOf(textOf(member(object, "module")).split('.').first,
                 {"keras", "tf_keras", "tensorflow"});
}

void setModule(Json &object, llvm::StringRef module) {
  eraseKeys(object, {"build_config", "shared_object_id", "__passive_serialization__"});
  object["module"] = module.str();
  object["registered_name"] = nullptr;
}

const Json &layersOf(const Json &model) {
  const Json &config = member(model, "config");
  return config.is_array() ? config : member(config, "layers");
}

bool isModel(const Json &layer) {
  return isOneOf(classOf(layer), {"Sequential", "Functional", "Model", "Graph", "Pipeline"}) &&
         member(layer, "config").is_structured() && isKerasOwn(layer);
}

} // namespace mlc::frontend
