#include "compiler/frontend/layers/operations/operands.h"

#include "compiler/frontend/read/json.h"
#include "compiler/frontend/training/common.h"

namespace mlc::frontend {
namespace {

mlir::Type typeOf(nn::Builder &builder, Kind kind) {
  if (kind == Kind::Float)
    return builder.getF32Type();
  return builder.getIntegerType(kind == Kind::Bool ? 1 : 32);
}

struct Constant {
  nn::Shape shape;
  std::vector<double> values;
  Kind kind = Kind::Bool;

  /// Says whether `value` is numbers in exactly the shape `rest`.
  bool add(const Json &value, nn::ShapeRef rest) {
    if (!rest.empty())
      return value.is_array() && std::ssize(value) == rest.front() &&
             llvm::all_of(value, [&](const Json &row) { return add(row, rest.drop_front()); });
    if (value.is_boolean()) {
      values.push_back(value.get<bool>() ? 1 : 0);
      return true;
    }
    if (value.is_number())
      values.push_back(value.get<double>());
    else if (value == "Infinity" || value == "-Infinity" || value == "NaN")
      values.push_back(std::stod(value.get<std::string>()));
    else
      return false;
    // The values of an array pass through f32.
    double largest = shape.empty() ? INT32_MAX : 0x1p24;
    bool isInteger = value.is_number_integer() && std::abs(values.back()) <= largest;
    kind = std::max(kind, isInteger ? Kind::Integer : Kind::Float);
    return true;
  }
};

Tensor toTensor(const LayerCall &call, const Json &value) {
  const Json &index = member(value, kInputKey);
  if (index.is_number_unsigned() && index < call.inputValues().size())
    return call.inputValues()[index.get<size_t>()].tensor;

  Constant constant;
  for (const Json *row = &value; row->is_array() && !row->empty(); row = &row->front())
    constant.shape.push_back(std::ssize(*row));
  if (!constant.add(value, constant.shape))
    call.settings.fail("needs a tensor, a number or an array of numbers, but has " + show(value));
  call.checkSize(constant.shape);
  nn::Builder &builder = call.builder();
  if (llvm::all_equal(constant.values))
    return nn::fill(builder, constant.shape, constant.values.front(),
                    typeOf(builder, constant.kind));
  std::vector<float> values(constant.values.begin(), constant.values.end());
  return convert(nn::constant(builder, constant.shape, values), constant.kind);
}

} // namespace

Kind kindOf(Tensor x) {
  if (x.elementType().isF32())
    return Kind::Float;
  return x.elementType().isInteger(1) ? Kind::Bool : Kind::Integer;
}

Tensor convert(Tensor x, Kind kind) { return nn::cast(x, typeOf(x.builder(), kind)); }

Tensors promote(Tensors tensors, Kind lowest) {
  for (Tensor x : tensors)
    lowest = std::max(lowest, kindOf(x));
  for (Tensor &x : tensors)
    x = convert(x, lowest);
  return tensors;
}

Kind readKind(LayerCall &call, Kind fallback) {
  bool isGiven = call.settings.has("dtype");
  llvm::StringRef name =
      call.settings.choiceOrNone("dtype", {"float32", "float64", "int32", "int64", "bool"});
  if (!isGiven)
    return fallback;
  if (name == "bool")
    return Kind::Bool;
  return name.starts_with("int") ? Kind::Integer : Kind::Float;
}

Tensor optionalOperand(LayerCall &call, int64_t position, llvm::StringRef keyword) {
  const Json &byPosition = call.arguments.take(std::to_string(position));
  const Json &value = byPosition.is_null() ? call.arguments.take(keyword) : byPosition;
  return value.is_null() ? Tensor() : toTensor(call, value);
}

Tensor operand(LayerCall &call, int64_t position, llvm::StringRef keyword) {
  Tensor x = optionalOperand(call, position, keyword);
  if (!x)
    call.settings.fail("needs the argument '" + keyword + "', but has none");
  return x;
}

Tensors operandList(LayerCall &call) {
  const Json &list = call.arguments.take("0");
  if (!list.is_array() || list.empty())
    call.settings.fail("needs a list of tensors as its first argument");
  return llvm::map_to_vector(list, [&](const Json &value) { return toTensor(call, value); });
}

Tensor settingAsTensor(LayerCall &call, llvm::StringRef key) {
  const Json &value = call.settings.take(key);
  return value.is_null() ? Tensor() : toTensor(call, value);
}

nn::Shape commonShape(const LayerCall &call, llvm::ArrayRef<Tensor> tensors) {
  nn::Shape shape;
  for (Tensor x : tensors) {
    std::optional<nn::Shape> both = nn::broadcastShapes(shape, x.shape());
    if (!both)
      call.failOnInputs("needs operands that broadcast to one shape with the batch on one axis, "
                        "but " +
                        nn::toString(shape) + " and " + nn::toString(x.shape()) + " do not");
    shape = *both;
  }
  call.checkSize(shape);
  return shape;
}

int64_t readInteger(LayerCall &call, llvm::StringRef key, std::optional<int64_t> fallback) {
  Settings::Integers given = call.settings.integers(key, -kMaxLength);
  if (given.size() > 1 || (given.empty() && !fallback))
    call.settings.expected(key, "a whole number");
  return given.empty() ? *fallback : given.front();
}

int64_t readAxis(LayerCall &call, llvm::StringRef key, int64_t rank,
                 std::optional<int64_t> fallback) {
  int64_t axis = readInteger(call, key, fallback);
  if (axis < -rank || axis >= rank)
    call.settings.expected(key, llvm::formatv("one of {0} axes", rank));
  return axis < 0 ? axis + rank : axis;
}

nn::Axes readAxes(LayerCall &call, llvm::StringRef key, int64_t rank) {
  nn::Axes axes = readAxes(call.settings, key, rank);
  return call.settings.has(key) ? axes : nn::otherAxes(rank, {});
}

void requireWithinRows(const LayerCall &call, Tensor x, int64_t axis) {
  if (nn::isBatch(x.dim(axis)))
    call.failOnInputs("works along the batch axis, which mlc does not support",
                      "the rows of a batch may lie on several devices, so only reductions such as "
                      "sum, mean and max can combine them");
}

} // namespace mlc::frontend
