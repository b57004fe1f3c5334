#include "dialects/nn/shape.h"

#include "dialects/nn/ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace mlc::nn {

std::optional<int64_t> batchAxis(ShapeRef shape) {
  const auto *found = llvm::find_if(shape, isBatch);
  return found == shape.end() ? std::nullopt : std::optional(found - shape.begin());
}

int64_t elementCount(ShapeRef shape) {
  int64_t count = 1;
  for (int64_t length : shape)
    count *= length;
  return count;
}

int64_t elementsBeforeBatch(ShapeRef shape) { return elementCount(shape.take_until(isBatch)); }

std::optional<Shape> broadcastShapes(ShapeRef lhs, ShapeRef rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  Shape result(lhs);
  for (auto [length, other] : llvm::zip(llvm::reverse(result), llvm::reverse(rhs))) {
    if (length != other && length != 1 && other != 1)
      return std::nullopt;
    if (length == 1)
      length = other;
  }
  if (llvm::count_if(result, isBatch) > 1)
    return std::nullopt;
  return result;
}

SmallVector<int64_t> otherAxes(int64_t rank, ArrayRef<int64_t> axes) {
  return llvm::filter_to_vector(llvm::seq(rank),
                                [&](int64_t axis) { return !llvm::is_contained(axes, axis); });
}

Shape dropAxes(ShapeRef shape, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector(otherAxes(std::ssize(shape), axes),
                             [&](int64_t axis) { return shape[axis]; });
}

int64_t windowCount(int64_t paddedLength, int64_t size, int64_t stride, int64_t dilation) {
  return llvm::divideFloorSigned(paddedLength - (size - 1) * dilation - 1, stride) + 1;
}

std::string toString(ShapeRef shape) {
  auto spell = [](int64_t length) -> std::string {
    if (!isBatch(length))
      return std::to_string(length);
    return length == kBatch ? "batch" : "batch * " + std::to_string(-length);
  };
  return "(" + llvm::join(llvm::map_to_vector(shape, spell), ", ") +
         (shape.size() == 1 ? ",)" : ")");
}

RankedTensorType tensorType(ShapeRef shape, Type elementType) {
  Shape lengths(shape);
  Attribute encoding;
  for (int64_t &length : lengths) {
    if (length < kBatch)
      encoding = PerRowAttr::get(elementType.getContext(), -length);
    if (isBatch(length))
      length = ShapedType::kDynamic;
  }
  return RankedTensorType::get(lengths, elementType, encoding);
}

Shape shapeOf(Type type) {
  Shape shape(cast<ShapedType>(type).getShape());
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto perRow = tensor ? dyn_cast_if_present<PerRowAttr>(tensor.getEncoding()) : nullptr;
  llvm::replace(shape, ShapedType::kDynamic, perRow ? -perRow.getCount() : kBatch);
  return shape;
}

Type elementTypeOf(Value value) { return cast<ShapedType>(value.getType()).getElementType(); }

int64_t byteSize(Type type) {
  auto shaped = cast<ShapedType>(type);
  return shaped.getNumElements() * llvm::divideCeil(shaped.getElementTypeBitWidth(), 8);
}

Type booleanType(Type type) {
  auto shaped = dyn_cast<RankedTensorType>(type);
  return shaped ? tensorType(shapeOf(shaped), IntegerType::get(type.getContext(), 1)) : type;
}

RankedTensorType stackedType(Type type, int64_t steps) {
  Shape shape = shapeOf(type);
  shape.insert(shape.begin(), steps);
  return tensorType(shape, cast<ShapedType>(type).getElementType());
}

} // namespace mlc::nn
