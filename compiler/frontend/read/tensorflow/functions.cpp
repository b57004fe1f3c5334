// TensorFlow's functions, in the words of `keras.ops`.
#include "compiler/frontend/limits.h"
#include "compiler/frontend/read/tensorflow/call.h"

#include "llvm/ADT/StringExtras.h"

namespace mlc::frontend {
namespace {

/// A function that is one operation.
struct Twin {
  llvm::StringRef function, className;
  llvm::StringRef operands = ""; ///< Those after the first, between spaces.
  /// Likewise, each as "NAME", or "NAME:NAME_IN_KERAS", and perhaps "=DEFAULT" in JSON.
  llvm::StringRef settings = "";
};

constexpr const char *kReduction = "axis keepdims=false";

constexpr Twin kTwins[] = {
    {"abs", "Absolute"},
    {"acosh", "Arccosh"},
    {"asinh", "Arcsinh"},
    {"atanh", "Arctanh"},
    {"ceil", "Ceil"},
    {"cos", "Cos"},
    {"cosh", "Cosh"},
    {"erf", "Erf"},
    {"erfc", "Erfc"},
    {"exp", "Exp"},
    {"expm1", "Expm1"},
    {"floor", "Floor"},
    {"identity", "Copy"},
    {"is_finite", "Isfinite"},
    {"is_inf", "Isinf"},
    {"is_nan", "Isnan"},
    {"log", "Log"},
    {"log1p", "Log1p"},
    {"log_sigmoid", "LogSigmoid"},
    {"logical_not", "LogicalNot"},
    {"negative", "Negative"},
    {"reciprocal", "Reciprocal"},
    {"relu", "Relu"},
    {"relu6", "Relu6"},
    {"round", "Round"},
    {"rsqrt", "Rsqrt"},
    {"selu", "Selu"},
    {"sigmoid", "Sigmoid"},
    {"sign", "Sign"},
    {"sin", "Sin"},
    {"sinh", "Sinh"},
    {"softplus", "Softplus"},
    {"softsign", "Softsign"},
    {"sqrt", "Sqrt"},
    {"square", "Square"},
    {"stop_gradient", "StopGradient"},
    {"tan", "Tan"},
    {"tanh", "Tanh"},
    {"elu", "Elu"},
    {"add", "Add", "y"},
    {"subtract", "Subtract", "y"},
    {"multiply", "Multiply", "y"},
    {"divide", "TrueDivide", "y"},
    {"truediv", "TrueDivide", "y"},
    {"realdiv", "TrueDivide", "y"},
    {"divide_no_nan", "DivideNoNan", "y"},
    {"floordiv", "FloorDivide", "y"},
    {"floor_div", "FloorDivide", "y"},
    {"floormod", "Mod", "y"},
    {"pow", "Power", "y"},
    {"maximum", "Maximum", "y"},
    {"minimum", "Minimum", "y"},
    {"equal", "Equal", "y"},
    {"eq", "Equal", "other"},
    {"not_equal", "NotEqual", "y"},
    {"ne", "NotEqual", "other"},
    {"less", "Less", "y"},
    {"less_equal", "LessEqual", "y"},
    {"greater", "Greater", "y"},
    {"greater_equal", "GreaterEqual", "y"},
    {"logical_and", "LogicalAnd", "y"},
    {"logical_or", "LogicalOr", "y"},
    {"logical_xor", "LogicalXor", "y"},
    {"where", "Where", "on_true on_false"},
    {"reduce_all", "All", "", kReduction},
    {"reduce_any", "Any", "", kReduction},
    {"reduce_logsumexp", "Logsumexp", "", kReduction},
    {"reduce_max", "Max", "", kReduction},
    {"reduce_mean", "Mean", "", kReduction},
    {"reduce_min", "Min", "", kReduction},
    {"reduce_prod", "Prod", "", kReduction},
    {"reduce_std", "Std", "", kReduction},
    {"reduce_sum", "Sum", "", kReduction},
    {"reduce_variance", "Var", "", kReduction},
    {"argmax", "Argmax", "", "axis=0"},
    {"argmin", "Argmin", "", "axis=0"},
    {"cumsum", "Cumsum", "", "axis=0"},
    {"cumprod", "Cumprod", "", "axis=0"},
    {"moments", "Moments", "", "axes keepdims=false"},
    {"softmax", "Softmax", "", "axis=-1"},
    {"log_softmax", "LogSoftmax", "", "axis=-1"},
    {"leaky_relu", "LeakyRelu", "", "alpha:negative_slope=0.2"},
    {"gelu", "Gelu", "", "approximate=false"},
    {"cast", "Cast", "", "dtype"},
    {"convert_to_tensor", "ConvertToTensor", "", "dtype"},
    {"ones_like", "OnesLike", "", "dtype"},
    {"zeros_like", "ZerosLike", "", "dtype"},
    {"expand_dims", "ExpandDims", "", "axis"},
    {"squeeze", "Squeeze", "", "axis"},
    {"transpose", "Transpose", "", "perm:axes"},
    {"tile", "Tile", "", "multiples:repeats"},
    {"repeat", "Repeat", "", "repeats axis"},
    {"reverse", "Flip", "", "axis"},
    {"roll", "Roll", "", "shift axis"},
    {"unstack", "Unstack", "", "num axis=0"},
    {"broadcast_to", "BroadcastTo", "", "shape"},
    {"gather", "Take", "indices", "axis=0"},
    {"tensordot", "Tensordot", "b", "axes"},
    {"reshape", "Reshape", "", "shape:newshape"},
    {"depth_to_space", "DepthToSpace", "", "block_size"},
    {"space_to_depth", "SpaceToDepth", "", "block_size"},
    {"one_hot", "OneHot", "", "depth:num_classes axis=-1 dtype"},
};

void addTwin(TensorFlowCall &call, const Twin &twin) {
  llvm::SmallVector<llvm::StringRef> operandKeys{"x"}, settings;
  llvm::SplitString(twin.operands, operandKeys);
  llvm::SplitString(twin.settings, settings);
  Json::array_t operands;
  for (llvm::StringRef key : operandKeys)
    operands.push_back(call.takeOperand(key));
  Json config = Json::object();
  for (llvm::StringRef setting : settings) {
    auto [names, fallback] = setting.split('=');
    auto [key, inKeras] = names.split(':');
    config[(inKeras.empty() ? key : inKeras).str()] =
        call.takeConstant(key, fallback.empty() ? Json() : Json::parse(fallback));
  }
  call.addOperation(twin.className, std::move(operands), std::move(config));
}

Json::array_t takeList(TensorFlowCall &call) {
  Json list = call.take("x");
  if (!list.is_array())
    list = Json::array({std::move(list)});
  if (list.empty() || list.size() > kMaxLayers)
    call.fail(llvm::formatv("needs a list of 1 to {0} tensors", kMaxLayers));
  for (Json &element : list)
    element = asOperand(std::move(element));
  return list;
}

void addJoin(TensorFlowCall &call) {
  call.addOperation(call.function() == "stack" ? "Stack" : "Concatenate", {Json(takeList(call))},
                    {{"axis", call.takeConstant("axis", 0)}});
}

void addN(TensorFlowCall &call) {
  Json::array_t terms = takeList(call);
  Json total = call.addOperation("Copy", {terms.front()});
  for (const Json &term : llvm::drop_begin(terms))
    total = call.addOperation("Add", {total, term});
}

void einsum(TensorFlowCall &call) {
  if (call.peek("x").is_string())
    call.fail("was saved without its operands, so tf.keras cannot load it either\nnote: use "
              "tf.matmul or an EinsumDense layer");
  call.addOperation("Einsum", takeList(call), {{"subscripts", call.takeConstant("equation")}});
}

void biasAdd(TensorFlowCall &call) {
  call.addOperation("Add", {call.takeOperand("x"), call.takeOperand("bias")});
}

void squaredDifference(TensorFlowCall &call) {
  call.addOperation(
      "Square", {call.addOperation("Subtract", {call.takeOperand("x"), call.takeOperand("y")})});
}

void silu(TensorFlowCall &call) {
  Json x = call.takeOperand("x"), scaled = call.addOperation("Multiply", {x, call.take("beta", 1)});
  call.addOperation("Multiply", {x, call.addOperation("Sigmoid", {scaled})});
}

void clip(TensorFlowCall &call) {
  Json x = call.takeOperand("x");
  Json low = call.takeOperand("clip_value_min"), high = call.takeOperand("clip_value_max");
  if (low.is_primitive() && high.is_primitive())
    call.addOperation("Clip", {x}, {{"x_min", low}, {"x_max", high}});
  else
    call.addOperation("Maximum", {call.addOperation("Minimum", {x, high}), low});
}

void matmul(TensorFlowCall &call) {
  auto factor = [&](const char *key, const std::string &side) {
    Json x = call.takeOperand(key);
    bool isAdjoint = call.take("adjoint_" + side) == true;
    bool isTransposed = call.take("transpose_" + side) == true || isAdjoint;
    return isTransposed ? call.addOperation("Swapaxes", {x}, {{"axis1", -1}, {"axis2", -2}}) : x;
  };
  call.addOperation("Matmul", {factor("x", "a"), factor("b", "b")});
}

/// TensorFlow bounds the square of the norm, and Keras the norm.
void l2Normalize(TensorFlowCall &call) {
  Json epsilon = call.takeConstant("epsilon", 1e-12);
  if (epsilon.is_number() && epsilon >= 0)
    epsilon = std::sqrt(epsilon.get<double>());
  call.addOperation("Normalize", {call.takeOperand("x")},
                    {{"axis", call.takeConstant("axis")}, {"order", 2}, {"epsilon", epsilon}});
}

/// Keras 3's own Norm fails on JAX if it has an axis, so the usual orders go without it.
void norm(TensorFlowCall &call) {
  Json x = call.takeOperand("x"), order = call.takeConstant("ord", "euclidean");
  Json config{{"axis", call.takeConstant("axis")}, {"keepdims", call.take("keepdims", false)}};
  bool isOfMatrix = config["axis"].is_array();
  if (order == "euclidean" || order == "fro" || (order == 2 && !isOfMatrix)) {
    call.addOperation("Sqrt",
                      {call.addOperation("Sum", {call.addOperation("Square", {x})}, config)});
  } else if (order == 1 && !isOfMatrix) {
    call.addOperation("Sum", {call.addOperation("Absolute", {x})}, config);
  } else {
    config["ord"] = order;
    call.addOperation("Norm", {x}, config);
  }
}

void split(TensorFlowCall &call) {
  Json sizes = call.takeConstant("num_or_size_splits"), ends = sizes;
  if (sizes.is_array() && !sizes.empty()) {
    ends = Json::array();
    int64_t end = 0;
    for (const Json &size : llvm::drop_end(sizes.get_ref<Json::array_t &>())) {
      if (!size.is_number_integer() || size < 1 || size > kMaxLength)
        call.fail("needs positive sizes, of which only the last may be -1, but has " + show(sizes));
      ends.push_back(end += size.get<int64_t>());
    }
  }
  call.take("num");
  call.addOperation("Split", {call.takeOperand("x")},
                    {{"indices_or_sections", ends}, {"axis", call.takeConstant("axis", 0)}});
}

void pad(TensorFlowCall &call) {
  Json mode = call.take("mode", "constant"), value = call.takeConstant("constant_values", 0);
  if (mode.is_string())
    mode = textOf(mode).lower();
  call.addOperation("Pad", {call.takeOperand("x"), mode == "constant" ? value : Json()},
                    {{"pad_width", call.takeConstant("paddings")}, {"mode", mode}});
}

void resize(TensorFlowCall &call) {
  call.addOperation("Resize", {call.takeOperand("x")},
                    {{"size", call.takeConstant("size")},
                     {"interpolation", call.take("method", "bilinear")},
                     {"antialias", call.take("antialias", false)}});
}

constexpr std::pair<llvm::StringRef, void (*)(TensorFlowCall &)> kOthers[] = {
    {"add_n", addN},
    {"bias_add", biasAdd},
    {"clip_by_value", clip},
    {"concat", addJoin},
    {"einsum", einsum},
    {"image.resize", resize},
    {"l2_normalize", l2Normalize},
    {"matmul", matmul},
    {"norm", norm},
    {"pad", pad},
    {"silu", silu},
    {"split", split},
    {"squared_difference", squaredDifference},
    {"stack", addJoin},
    {"swish", silu},
};

} // namespace

bool translateFunction(TensorFlowCall &call) {
  // These change no number.
  for (const char *key : {"output_type", "optimize", "validate_indices"})
    call.take(key);
  // These are what Keras does anyway.
  for (const auto &[key, usual] :
       {std::pair<const char *, Json>{"data_format", "NHWC"}, {"on_value", 1}})
    if (call.peek(key) == usual)
      call.take(key);

  for (const Twin &twin : kTwins)
    if (twin.function == call.function()) {
      addTwin(call, twin);
      return true;
    }
  for (auto [function, add] : kOthers)
    if (function == call.function()) {
      add(call);
      return true;
    }
  return translateSlicing(call);
}

} // namespace mlc::frontend
