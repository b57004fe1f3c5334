#include "compiler/frontend/read/tensorflow_ops.h"

#include "compiler/frontend/read/arguments.h"
#include "compiler/frontend/read/tensorflow/call.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace mlc::frontend {
namespace {

/// The name of the layer that gives `tensor`; empty if it is no tensor.
std::string producerOf(const Json &tensor) {
  const Json &history = member(member(tensor, "config"), "keras_history");
  return history.is_array() && !history.empty() ? textOf(history[0]).str() : "";
}

void collectProducers(const Json &value, llvm::StringSet<> &names) {
  if (isKerasTensor(value))
    names.insert(producerOf(value));
  else if (value.is_structured())
    for (const Json &element : value)
      collectProducers(element, names);
}

/// A function's name and arguments. Nothing unless the layer wraps one, and is called once.
std::optional<std::pair<std::string, Json>> readFunction(const Json &layer) {
  const Json &className = member(layer, "class_name"), &config = member(layer, "config");
  const Json &nodes = member(layer, "inbound_nodes");
  if (!nodes.is_array() || nodes.size() != 1 || !member(nodes[0], "args").is_array() ||
      nodes[0]["args"].size() != 1)
    return std::nullopt;
  const Json &first = nodes[0]["args"][0], &keywords = member(nodes[0], "kwargs");
  if (className == "TensorFlowOpLayer")
    return readNodeDef(config, first);
  if ((className != "TFOpLambda" && className != "SlicingOpLambda") || !keywords.is_object())
    return std::nullopt;

  std::string function = textOf(member(config, "function")).str();
  Json arguments = unwrapped(keywords);
  auto rename = [&](const char *from, const char *to) {
    if (!member(arguments, from).is_null())
      arguments[to] = std::exchange(arguments[from], nullptr);
  };
  if (function.ends_with("where")) {
    rename("x", "on_true");
    rename("y", "on_false");
  }
  rename("keep_dims", "keepdims");
  for (const char *older : {"dim", "squeeze_dims", "reduction_indices"})
    rename(older, "axis");
  arguments["x"] = unwrapped(first);
  return std::pair(function, arguments);
}

class Rewriter {
public:
  Rewriter(Json &layers, const std::string &source) : layers(layers), source(source) {
    for (const Json &layer : layers)
      if (auto function = readFunction(layer))
        functions[textOf(member(layer, "name"))] = {&layer, function->first, function->second};
  }

  void run() {
    Json rewritten = Json::array();
    for (const Json &layer : layers)
      for (Json &entry : rewrite(layer))
        rewritten.push_back(std::move(entry));
    dropSpentLengths(rewritten);
    layers = std::move(rewritten);
  }

private:
  struct Function {
    const Json *layer = nullptr;
    std::string name;
    Json arguments;
  };

  /// The call that gives `tensor`, if it is of one of these functions.
  std::optional<TensorFlowCall> callOf(const Json &tensor,
                                       llvm::ArrayRef<llvm::StringRef> wanted) const {
    auto found = functions.find(producerOf(tensor));
    if (found == functions.end())
      return std::nullopt;
    TensorFlowCall call(source, found->first().str(), found->second.name, found->second.arguments);
    return llvm::is_contained(wanted, call.function()) ? std::optional(call) : std::nullopt;
  }

  /// For `tf.shape(x)[i]`: null for the batch, and else the length, or -1 if the file lacks it.
  /// Any other value stays as it is.
  Json resolveLength(const Json &value) {
    std::optional<TensorFlowCall> pick = callOf(value, {"getitem", "strided_slice"});
    if (!pick || !callOf(pick->peek("x"), {"shape"}))
      return value;
    Json index = pick->peek(pick->peek("shrink_axis_mask") == 1 ? "begin" : "slice_spec");
    if (index.is_array() && index.size() == 1)
      index = Json(index[0]);
    if (!index.is_number_integer())
      return value;
    std::string shapeLayer = producerOf(pick->peek("x"));
    spent.insert(producerOf(value));
    spent.insert(shapeLayer);
    if (index == 0)
      return nullptr;
    const Json &shape = member(member(*functions[shapeLayer].layer, "build_config"), "input_shape");
    int64_t axis = index < 0 ? index.get<int64_t>() + std::ssize(shape) : index.get<int64_t>();
    bool isKnown = shape.is_array() && axis > 0 && axis < std::ssize(shape);
    return isKnown && !shape[axis].is_null() ? shape[axis] : Json(-1);
  }

  /// Keras 3 takes no computed shape, but its Reshape layer leaves the batch as it is.
  /// Says whether the call is such a reshape.
  bool rewriteComputedReshape(TensorFlowCall &call) {
    Json shape = call.peek("shape");
    if (call.function() != "reshape")
      return false;
    if (std::optional<TensorFlowCall> pack = callOf(shape, {"stack"})) {
      spent.insert(producerOf(shape));
      shape = pack->peek("x");
    }
    if (!shape.is_array() || llvm::none_of(shape, isKerasTensor))
      return false;
    for (Json &length : shape)
      length = resolveLength(length);
    bool keepsBatch = shape[0].is_null();
    if (keepsBatch)
      shape.erase(0);
    if (!llvm::all_of(shape, std::mem_fn(&Json::is_number_integer)) || llvm::count(shape, -1) > 1)
      return false;

    call.take("shape");
    if (keepsBatch && llvm::is_contained(shape, -1)) {
      call.addLayer("Reshape", call.takeOperand("x"), {{"target_shape", shape}});
      return true;
    }
    if (keepsBatch)
      shape.insert(shape.begin(), -1);
    call.addOperation("Reshape", {call.takeOperand("x")}, {{"newshape", shape}});
    return true;
  }

  Json rewrite(const Json &layer) {
    auto found = functions.find(textOf(member(layer, "name")));
    if (found == functions.end() || found->second.layer != &layer)
      return Json::array({layer});
    const auto &[_, function, arguments] = found->second;
    TensorFlowCall call(source, found->first().str(), function, arguments);
    if (rewriteComputedReshape(call) || translateFunction(call))
      return call.finish();
    return Json::array({{{"class_name", "tf." + function},
                         {"config", {{"name", layer["name"]}}},
                         {"name", layer["name"]},
                         {"inbound_nodes", layer["inbound_nodes"]}}});
  }

  /// Those that only reshapes needed: a stack of lengths, the lengths, and then their shapes.
  void dropSpentLengths(Json &entries) const {
    for (int round = 0; round < 3 && !spent.empty(); ++round) {
      llvm::StringSet<> used;
      for (const Json &entry : entries)
        collectProducers(member(entry, "inbound_nodes"), used);
      std::erase_if(entries.get_ref<Json::array_t &>(), [&](const Json &entry) {
        std::string name = textOf(member(entry, "name")).str();
        return spent.contains(name) && !used.contains(name);
      });
    }
  }

  Json &layers;
  const std::string &source;
  llvm::StringMap<Function> functions; ///< By the layer's name.
  llvm::StringSet<> spent;
};

} // namespace

void rewriteTensorFlowOps(Json &layers, const std::string &source) {
  Rewriter(layers, source).run();
}

llvm::StringRef moduleOfOperation(llvm::StringRef className) {
  static constexpr std::pair<llvm::StringRef, llvm::StringRef> kModules[] = {
      {"keras.src.ops.core", "Cast ConvertToTensor StopGradient Unstack"},
      {"keras.src.ops.image", "Resize"},
      {"keras.src.ops.linalg", "Norm"},
      {"keras.src.ops.math", "Erf Erfc Logsumexp Rsqrt"},
      {"keras.src.ops.nn",
       "Celu DepthToSpace DotProductAttention Elu Gelu Glu HardShrink HardSigmoid HardSilu "
       "HardTanh LayerNorm LeakyRelu LogSigmoid LogSoftmax Moments Normalize OneHot RMSNorm Relu "
       "Relu6 Selu Sigmoid Silu SoftShrink Softmax Softplus Softsign SpaceToDepth SparsePlus "
       "SparseSigmoid Squareplus TanhShrink Threshold"},
  };
  for (auto [module, classes] : kModules)
    if (llvm::is_contained(llvm::split(classes, ' '), className))
      return module;
  return "keras.src.ops.numpy";
}

} // namespace mlc::frontend
