// Up to TensorFlow 2.3, tf.keras saved the op of a graph where later it saved a function's name.
#include "compiler/frontend/read/tensorflow/call.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"

namespace mlc::frontend {
namespace {

struct Op {
  llvm::StringRef name, function;
  /// The function's names for the op's inputs. A list of all but those that follow it is "*".
  llvm::StringRef inputs = "x y";
};

/// The others are their function's name in camel case, and take "x" and perhaps "y".
constexpr Op kOps[] = {
    {"AddN", "add_n", "*"},
    {"AddV2", "add"},
    {"All", "reduce_all", "x axis"},
    {"Any", "reduce_any", "x axis"},
    {"ArgMax", "argmax", "x axis"},
    {"ArgMin", "argmin", "x axis"},
    {"BatchMatMul", "matmul", "x b"},
    {"BatchMatMulV2", "matmul", "x b"},
    {"BiasAdd", "bias_add", "x bias"},
    {"BroadcastTo", "broadcast_to", "x shape"},
    {"ConcatV2", "concat", "* axis"},
    {"Cumprod", "cumprod", "x axis"},
    {"Cumsum", "cumsum", "x axis"},
    {"DivNoNan", "divide_no_nan"},
    {"Einsum", "einsum", "*"},
    {"ExpandDims", "expand_dims", "x axis"},
    {"FloorMod", "floormod"},
    {"GatherV2", "gather", "x indices axis"},
    {"MatMul", "matmul", "x b"},
    {"Max", "reduce_max", "x axis"},
    {"Mean", "reduce_mean", "x axis"},
    {"Min", "reduce_min", "x axis"},
    {"MirrorPad", "pad", "x paddings"},
    {"Mul", "multiply"},
    {"Neg", "negative"},
    {"OneHot", "one_hot", "x depth on_value off_value"},
    {"Pack", "stack", "*"},
    {"Pad", "pad", "x paddings"},
    {"PadV2", "pad", "x paddings constant_values"},
    {"Prod", "reduce_prod", "x axis"},
    {"RealDiv", "realdiv"},
    {"Reshape", "reshape", "x shape"},
    {"ReverseV2", "reverse", "x axis"},
    {"Select", "where", "x on_true on_false"},
    {"SelectV2", "where", "x on_true on_false"},
    {"Slice", "slice", "x begin size"},
    {"Split", "split", "axis x"},
    {"SplitV", "split", "x num_or_size_splits axis"},
    {"StridedSlice", "strided_slice", "x begin end strides"},
    {"Sub", "subtract"},
    {"Sum", "reduce_sum", "x axis"},
    {"Tile", "tile", "x multiples"},
    {"Transpose", "transpose", "x perm"},
    {"Unpack", "unstack"},
};

/// From the op's name to the function's.
constexpr std::pair<llvm::StringRef, llvm::StringRef> kAttributes[] = {
    {"DstT", "dtype"},
    {"adj_x", "transpose_a"},
    {"adj_y", "transpose_b"},
    {"keep_dims", "keepdims"},
    {"num_split", "num_or_size_splits"},
    {"squeeze_dims", "axis"},
};

/// Protocol Buffers' JSON has 64-bit integers as strings, and bytes in base64.
Json readAttribute(const Json &attribute) {
  auto integer = [](const Json &value) {
    int64_t number = 0;
    return llvm::to_integer(textOf(value), number, 10) ? Json(number) : value;
  };
  if (attribute.contains("list")) {
    Json list;
    for (const Json &element : member(attribute["list"], "i"))
      list.push_back(integer(element));
    return list;
  }
  if (const Json &type = member(attribute, "type"); type.is_string()) {
    std::string name = textOf(type).split('_').second.lower();
    return name == "float" ? "float32" : name == "double" ? "float64" : name;
  }
  std::vector<char> bytes;
  if (const Json &text = member(attribute, "s");
      text.is_string() && !llvm::errorToBool(llvm::decodeBase64(text.get<std::string>(), bytes)) &&
      llvm::all_of(bytes, llvm::isPrint))
    return std::string(bytes.begin(), bytes.end());
  return attribute.is_object() && attribute.size() == 1 ? integer(attribute.front()) : attribute;
}

/// The layer's inputs, with the constants put between them where their numbers say.
Json::array_t allInputs(const Json &constants, const Json &inputs) {
  Json tensors = inputs.is_array() ? inputs : Json::array({inputs});
  Json::array_t all;
  for (auto next = tensors.begin();;) {
    if (const Json &constant = member(constants, std::to_string(all.size())); !constant.is_null())
      all.push_back(unwrapped(constant));
    else if (next != tensors.end())
      all.push_back(*next++);
    else
      return all;
  }
}

} // namespace

std::pair<std::string, Json> readNodeDef(const Json &config, const Json &inputs) {
  const Json &node = member(config, "node_def");
  std::string name = textOf(member(node, "op")).str();
  std::string function = llvm::convertToSnakeFromCamelCase(name);
  const Op *known = llvm::find_if(kOps, [&](const Op &op) { return op.name == name; });
  Op op = known != std::end(kOps) ? *known : Op{name, function};

  Json arguments = Json::object();
  for (const auto &[key, attribute] : member(node, "attr").items()) {
    const auto *renamed = llvm::find_if(kAttributes, [&](auto &pair) { return pair.first == key; });
    if (renamed != std::end(kAttributes))
      arguments[renamed->second.str()] = readAttribute(attribute);
    // The rest follow from the inputs, or serve only TensorFlow's runtime.
    else if (!attribute.contains("type") && !key.starts_with('_') && key != "N" &&
             key != "incompatible_shape_error")
      arguments[key] = readAttribute(attribute);
  }

  Json::array_t values = allInputs(member(config, "constants"), inputs);
  llvm::SmallVector<llvm::StringRef> keys;
  llvm::SplitString(op.inputs, keys);
  if (keys.front() == "*" && values.size() >= keys.size()) {
    auto rest = values.end() - std::ssize(keys) + 1;
    Json list = Json::array_t(values.begin(), rest);
    values.insert(values.erase(values.begin(), rest), std::move(list));
    keys.front() = "x";
  }
  for (auto [index, value] : llvm::enumerate(values))
    arguments[index < keys.size() ? keys[index].str() : "input " + std::to_string(index)] = value;
  return {op.function.str(), arguments};
}

} // namespace mlc::frontend
