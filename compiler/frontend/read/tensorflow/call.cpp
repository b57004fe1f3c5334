#include "compiler/frontend/read/tensorflow/call.h"

#include "compiler/frontend/read/arguments.h"
#include "compiler/frontend/read/tensorflow_ops.h"

#include "llvm/ADT/STLExtras.h"

namespace mlc::frontend {
namespace {

bool holdsFloat(const Json &value) {
  return value.is_array() ? llvm::any_of(value, holdsFloat)
                          : value.is_number_float() || value.is_string();
}

} // namespace

Json asOperand(Json value) {
  if (!value.is_array() || holdsTensor(value))
    return value;
  const char *dtype = holdsFloat(value) ? "float32" : "int32";
  return kerasObject("__numpy__", {{"value", std::move(value)}, {"dtype", dtype}});
}

TensorFlowCall::TensorFlowCall(std::string source, std::string layer, std::string function,
                               Json arguments)
    : source(std::move(source)), layer(std::move(layer)), fullName(std::move(function)),
      arguments(std::move(arguments)) {
  llvm::StringRef name = fullName;
  for (const char *module : {"compat.v1.", "__operators__.", "math.", "linalg.", "nn."})
    name.consume_front(module);
  shortName = name;
}

Json TensorFlowCall::take(llvm::StringRef key, const Json &fallback) {
  Json value = std::move(arguments[key.str()]);
  arguments.erase(key.str());
  return value.is_null() ? fallback : value;
}

Json TensorFlowCall::takeConstant(llvm::StringRef key, const Json &fallback) {
  if (holdsTensor(peek(key)))
    fail("needs '" + key + "' to be constant, but the model computes it");
  return take(key, fallback);
}

Json TensorFlowCall::takeOperand(llvm::StringRef key) {
  if (peek(key).is_null())
    fail("needs the argument '" + key + "', but was saved without it" +
         (key == "other" ? "\nnote: tf.keras loses it for == and !=; use tf.equal or tf.not_equal"
                         : ""));
  return asOperand(take(key));
}

Json TensorFlowCall::add(llvm::StringRef module, llvm::StringRef className, Json::array_t args,
                         Json config) {
  std::string name = layer + ".part_" + std::to_string(entries.size());
  config["name"] = name;
  Json node{{"args", std::move(args)}, {"kwargs", Json::object()}};
  entries.push_back({{"module", module},
                     {"class_name", className},
                     {"registered_name", module == "keras.layers" ? Json() : Json(className)},
                     {"config", std::move(config)},
                     {"name", name},
                     {"inbound_nodes", Json::array({std::move(node)})}});
  return kerasTensor(Json::array({name, 0U, 0U}));
}

Json TensorFlowCall::addOperation(llvm::StringRef className, Json::array_t operands, Json config) {
  return add(moduleOfOperation(className), className, std::move(operands), std::move(config));
}

void TensorFlowCall::addLayer(llvm::StringRef className, const Json &input, Json config) {
  config["trainable"] = true;
  add("keras.layers", className, {input}, std::move(config));
}

Json TensorFlowCall::finish() {
  take("name");
  for (const auto &[key, value] : arguments.items())
    if (!value.is_null() && value != false && value != 0)
      fail("sets '" + key + "' to " + show(value) + ", but mlc does not support that argument");
  entries.back()["name"] = layer;
  entries.back()["config"]["name"] = layer;
  return std::move(entries);
}

void TensorFlowCall::fail(const llvm::Twine &message) const {
  frontend::fail(source, "layer '" + layer + "' (tf." + fullName + ") " + message);
}

} // namespace mlc::frontend
