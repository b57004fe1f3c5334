// The operations that give the same elements another shape or order.
#include "compiler/frontend/layers/operations/operands.h"

namespace mlc::frontend {
namespace {

/// A length of -1 is what the others leave. A model that was built for one batch size may name it.
Tensor reshapeTo(LayerCall &call, Tensor x, const nn::Shape &given) {
  nn::Shape shape = given;
  int64_t *open = llvm::find(shape, -1);
  if (llvm::count(shape, -1) > 1 || llvm::is_contained(shape, 0))
    call.settings.expected("newshape", "positive lengths, and at most one -1");
  std::ranges::replace(shape, -1, 1);
  call.checkSize(shape);

  int64_t total = nn::elementCount(x.shape());
  if (nn::isBatch(total) && !shape.empty() && given.front() != -1 &&
      given.front() % call.batchSize() == 0 && nn::isBatch(x.dim(0)))
    shape.front() /= -call.batchSize();
  if (open != shape.end())
    *open = total / nn::elementCount(shape);
  if (nn::elementCount(shape) != total ||
      nn::elementsBeforeBatch(shape) != nn::elementsBeforeBatch(x.shape()))
    call.failOnInputs(llvm::formatv("cannot arrange {0} as ({1:$[, ]}) and keep the rows of the "
                                    "batch apart",
                                    nn::toString(x.shape()), llvm::iterator_range(given)),
                      "give the batch the length -1, or use a Reshape layer, which leaves it out");
  call.checkSize(shape);
  return nn::reshape(x, shape);
}

LayerValues reshape(LayerCall &call) {
  return {reshapeTo(call, operand(call), call.settings.integers("newshape", -1))};
}

LayerValues ravel(LayerCall &call) { return {reshapeTo(call, operand(call), {-1})}; }

LayerValues expandDims(LayerCall &call) {
  Tensor x = operand(call);
  int64_t added = std::ssize(call.settings.integers("axis", -kMaxLength));
  if (added == 0 || added > kMaxRank)
    call.settings.expected("axis", "one axis or a few");
  nn::Shape shape(x.rank() + added, 1);
  nn::Axes kept = nn::otherAxes(std::ssize(shape), readAxes(call, "axis", std::ssize(shape)));
  for (auto [axis, length] : llvm::zip_equal(kept, x.shape()))
    shape[axis] = length;
  call.checkSize(shape);
  return {nn::reshape(x, shape)};
}

LayerValues squeeze(LayerCall &call) {
  Tensor x = operand(call);
  nn::Axes axes = readAxes(call, "axis", x.rank());
  auto isLonger = [&](int64_t axis) { return x.dim(axis) != 1; };
  if (call.settings.has("axis") && llvm::any_of(axes, isLonger))
    call.failOnInputs("can only drop axes of length 1");
  llvm::erase_if(axes, isLonger);
  return {nn::reshape(x, nn::dropAxes(x.shape(), axes))};
}

LayerValues transpose(LayerCall &call) {
  Tensor x = operand(call);
  nn::Axes axes = readAxes(call, "axes", x.rank());
  if (!call.settings.has("axes"))
    std::ranges::reverse(axes);
  if (std::ssize(axes) != x.rank())
    call.settings.expected("axes", llvm::formatv("an order of all {0} axes", x.rank()));
  return {nn::transpose(x, axes)};
}

LayerValues swapAxes(LayerCall &call) {
  Tensor x = operand(call);
  nn::Axes axes = nn::allAxes(x);
  int64_t first = readAxis(call, "axis1", x.rank());
  std::swap(axes[first], axes[readAxis(call, "axis2", x.rank())]);
  return {nn::transpose(x, axes)};
}

LayerValues moveAxis(LayerCall &call) {
  Tensor x = operand(call);
  nn::Axes from = readAxes(call, "source", x.rank()), to = readAxes(call, "destination", x.rank());
  if (from.size() != to.size())
    call.settings.expected("destination", "as many axes as 'source' has");
  from.append(nn::otherAxes(x.rank(), from));
  to.append(nn::otherAxes(x.rank(), to));
  nn::Axes axes(x.rank());
  for (auto [source, destination] : llvm::zip_equal(from, to))
    axes[destination] = source;
  return {nn::transpose(x, axes)};
}

LayerValues flip(LayerCall &call) {
  Tensor x = operand(call);
  for (int64_t axis : readAxes(call, "axis", x.rank())) {
    requireWithinRows(call, x, axis);
    x = nn::reverse(x, axis);
  }
  return {x};
}

LayerValues roll(LayerCall &call) {
  Tensor x = operand(call);
  nn::Axes axes = readAxes(call, "axis", x.rank());
  nn::Axes shifts = call.settings.integers("shift", -kMaxLength);
  if (shifts.size() == 1)
    shifts.resize(axes.size(), shifts.front());
  if (shifts.size() != axes.size() || !call.settings.has("axis"))
    call.settings.expected("axis", "an axis for each 'shift'");
  for (auto [axis, shift] : llvm::zip_equal(axes, shifts)) {
    requireWithinRows(call, x, axis);
    int64_t tail = llvm::mod(shift, x.dim(axis)), head = x.dim(axis) - tail;
    if (tail > 0)
      x = nn::concat({nn::slice(x, axis, head, tail), nn::slice(x, axis, 0, head)}, axis);
  }
  return {x};
}

/// Null stands for the operand's own length, as it does in the masks that Keras computes.
LayerValues broadcastTo(LayerCall &call) {
  Tensor x = operand(call);
  std::vector<std::optional<int64_t>> given = call.settings.openShape("shape");
  nn::Shape shape;
  int64_t axis = x.rank() - std::ssize(given);
  for (std::optional<int64_t> length : given) {
    int64_t own = axis >= 0 ? x.dim(axis) : 1;
    bool isBatchSize = nn::isBatch(own) && length == -own * call.batchSize();
    shape.push_back(length && !isBatchSize ? *length : own);
    ++axis;
  }
  if (nn::broadcastShapes(shape, x.shape()) != shape)
    call.settings.expected("shape", "a shape to which " + nn::toString(x.shape()) + " broadcasts");
  call.checkSize(shape);
  return {nn::broadcastTo(x, shape)};
}

/// Moves blocks of pixels into the channels, or back.
template <bool toDepth>
LayerValues moveBlocks(LayerCall &call) {
  Tensor x = operand(call);
  int64_t block = call.settings.count("block_size");
  call.settings.choiceOrNone("data_format", {"channels_last"});
  if (x.rank() != 4 || nn::batchAxis(x.shape()) != 0 ||
      (toDepth ? x.dim(1) % block + x.dim(2) % block : x.dim(3) % (block * block)) != 0)
    call.failOnInputs(llvm::formatv("needs images that divide into blocks of {0} by {0}", block));
  int64_t rows = x.dim(0), height = x.dim(1), width = x.dim(2), depth = x.dim(3);
  nn::Shape split = toDepth ? nn::Shape{rows, height / block, block, width / block, block, depth}
                            : nn::Shape{rows, height, width, block, block, depth / block / block};
  nn::Shape shape = toDepth ? nn::Shape{rows, split[1], split[3], depth * block * block}
                            : nn::Shape{rows, height * block, width * block, split[5]};
  call.checkSize(shape);
  return {nn::reshape(nn::moveAxis(nn::reshape(x, split), 2, 3), shape)};
}

} // namespace

LayerFamily shapeOperations() {
  return {
      {"keras.ops.BroadcastTo", broadcastTo},
      {"keras.ops.DepthToSpace", moveBlocks<false>},
      {"keras.ops.ExpandDims", expandDims},
      {"keras.ops.Flip", flip},
      {"keras.ops.Moveaxis", moveAxis},
      {"keras.ops.Ravel", ravel},
      {"keras.ops.Reshape", reshape},
      {"keras.ops.Roll", roll},
      {"keras.ops.SpaceToDepth", moveBlocks<true>},
      {"keras.ops.Squeeze", squeeze},
      {"keras.ops.Swapaxes", swapAxes},
      {"keras.ops.Transpose", transpose},
  };
}

} // namespace mlc::frontend
