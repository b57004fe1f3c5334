// Sorts the arguments of a call into tensors and constants.
#include "compiler/frontend/read/arguments.h"

#include "llvm/ADT/STLExtras.h"

namespace mlc::frontend {

Json kerasTensor(Json history) {
  // Keras 3 needs a shape and a type here, but takes both from the layer that is named.
  return kerasObject("__keras_tensor__", {{"shape", Json::array({nullptr})},
                                          {"dtype", "float32"},
                                          {"keras_history", std::move(history)}});
}

bool isKerasTensor(const Json &value) { return member(value, "class_name") == "__keras_tensor__"; }

bool holdsTensor(const Json &value) {
  return isKerasTensor(value) || (value.is_structured() && llvm::any_of(value, holdsTensor));
}

namespace {

bool holdsOnlyNulls(const Json &value) {
  return value.is_null() || (value.is_structured() && llvm::all_of(value, holdsOnlyNulls));
}

bool takesMaskForEachInput(std::string_view className) {
  return isModelClass(className) || className == "Attention" || className == "AdditiveAttention";
}

class ArgumentReader {
public:
  ArgumentReader(const Layer &layer, const TensorSources &sources, Call &call)
      : layer(layer), sources(sources), call(call) {}

  void read(const Json &node) {
    for (const auto &[position, argument] : member(node, "args").items()) {
      if (layer.isOperation())
        constants[position] = withInputsNumbered(argument);
      else if (!collect(argument, call.inputs, /*arraysToo=*/true))
        constants[position] = argument;
      else if (position == "0")
        noteKeys(argument);
    }
    for (const auto &[keyword, argument] : member(node, "kwargs").items()) {
      if (layer.isOperation())
        constants[keyword] = withInputsNumbered(argument);
      else
        readKeyword(keyword, argument);
    }
    if (!constants.is_null())
      call.constants = std::make_shared<const Json>(std::move(constants));
  }

private:
  TensorRef resolve(const Json &tensor) const {
    return sources.resolve(member(member(tensor, "config"), "keras_history"));
  }

  Json withInputsNumbered(const Json &argument) {
    if (isKerasTensor(argument)) {
      call.inputs.push_back(resolve(argument));
      return {{kInputKey, call.inputs.size() - 1}};
    }
    if (!argument.is_array())
      return argument;
    Json numbered = Json::array();
    for (const Json &element : argument)
      numbered.push_back(withInputsNumbered(element));
    return numbered;
  }

  /// Says whether `argument` held nothing but tensors and nulls, and perhaps arrays of numbers.
  bool collect(const Json &argument, std::vector<TensorRef> &tensors, bool arraysToo) const {
    if (isKerasTensor(argument))
      tensors.push_back(resolve(argument));
    else if (holdsTensor(argument))
      return llvm::all_of(argument, [&](auto &part) { return collect(part, tensors, arraysToo); });
    else if (arraysToo && argument.is_array() && !holdsOnlyNulls(argument))
      tensors.push_back(sources.addConstant(argument));
    else
      return holdsOnlyNulls(argument);
    return true;
  }

  void noteKeys(const Json &inputs) {
    if (inputs.is_object() && !isKerasTensor(inputs) && inputs.size() == call.inputs.size())
      for (const auto &entry : inputs.items())
        call.inputKeys.push_back(entry.key());
  }

  /// Says whether `masks` held nothing but tensors and nulls.
  bool readMaskOfEachInput(const Json &masks, size_t &input) {
    if (isKerasTensor(masks))
      call.keywordInputs[maskKeyword(input)] = {resolve(masks)};
    else if (masks.is_structured())
      return llvm::all_of(masks, [&](auto &mask) { return readMaskOfEachInput(mask, input); });
    else if (!masks.is_null())
      return false;
    ++input;
    return true;
  }

  /// Says whether the argument is one of tensors.
  bool readTensors(const std::string &keyword, const Json &argument) {
    if (size_t input = 0; keyword == "mask" && takesMaskForEachInput(layer.object.className))
      return readMaskOfEachInput(argument, input);

    std::vector<TensorRef> tensors;
    if (!collect(argument, tensors, keyword == "attention_mask"))
      return false;
    if (call.inputs.empty() && llvm::is_contained({"inputs", "sequences", "x", "data"}, keyword)) {
      call.inputs = tensors;
      noteKeys(argument);
    } else if (!tensors.empty()) {
      call.keywordInputs[keyword] = tensors;
    }
    return true;
  }

  void readKeyword(const std::string &keyword, const Json &argument) {
    // Keras overrides a saved `training` in fit, evaluate and predict, also in nested models.
    if (keyword != "training" && !readTensors(keyword, argument))
      constants[keyword] = argument;
  }

  const Layer &layer;
  const TensorSources &sources;
  Call &call;
  Json constants;
};

} // namespace

void readArguments(const Json &node, const Layer &layer, const TensorSources &sources, Call &call) {
  ArgumentReader(layer, sources, call).read(node);
}

} // namespace mlc::frontend
