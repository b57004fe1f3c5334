#include "dialects/nn/ops.h"

using namespace mlir;

namespace mlc::nn {

template <typename Op>
static Convolution convolutionOf(Op op, Value input, Value filter, Value output) {
  return {shapeOf(input),    shapeOf(filter), shapeOf(output), op.getStrides(),
          op.getDilations(), op.getPadLow(),  op.getPadHigh()};
}

Convolution ConvOp::getConvolution() {
  return convolutionOf(*this, getInput(), getFilter(), getResult());
}
Convolution ConvInputGradOp::getConvolution() {
  return convolutionOf(*this, getResult(), getFilter(), getOutput());
}
Convolution ConvFilterGradOp::getConvolution() {
  return convolutionOf(*this, getInput(), getResult(), getOutput());
}

static LogicalResult verifyConvolution(Operation *op, const Convolution &conv) {
  size_t spatial = conv.strides.size();
  if (spatial < 1 || spatial > 3 ||
      !llvm::all_equal({spatial, conv.dilations.size(), conv.padLow.size(), conv.padHigh.size(),
                        conv.input.size() - 2, conv.filter.size() - 2}))
    return op->emitOpError("expects one to three spatial axes, and as many entries for the window");
  auto allFrom = [](int64_t least, ArrayRef<int64_t> values) {
    return llvm::all_of(values, [&](int64_t value) { return value >= least; });
  };
  if (!allFrom(1, conv.strides) || !allFrom(1, conv.dilations) || !allFrom(1, conv.filter) ||
      !allFrom(0, conv.padLow) || !allFrom(0, conv.padHigh))
    return op->emitOpError("expects a positive window and no negative padding");
  if (!allFrom(1, ShapeRef(conv.input).drop_front()))
    return op->emitOpError("expects the batch on the first axis only");
  if (conv.input.back() % conv.filter[spatial] != 0 || conv.filter.back() % conv.groups() != 0)
    return op->emitOpError("expects the groups to divide both channels and filters");

  Shape expected = {conv.input.front()};
  for (size_t axis = 0; axis < spatial; ++axis)
    expected.push_back(windowCount(conv.input[axis + 1] + conv.padLow[axis] + conv.padHigh[axis],
                                   conv.filter[axis], conv.strides[axis], conv.dilations[axis]));
  expected.push_back(conv.filter.back());
  if (!allFrom(1, ShapeRef(expected).drop_front()))
    return op->emitOpError("expects the window to fit into the padded input");
  if (conv.output != expected)
    return op->emitOpError() << "expects an output of shape " << toString(expected) << ", but has "
                             << toString(conv.output);
  return success();
}

LogicalResult ConvOp::verify() { return verifyConvolution(*this, getConvolution()); }
LogicalResult ConvInputGradOp::verify() { return verifyConvolution(*this, getConvolution()); }
LogicalResult ConvFilterGradOp::verify() { return verifyConvolution(*this, getConvolution()); }

/// A convolution pads for free, so explicit padding of the spatial axes need not be stored.
LogicalResult ConvOp::canonicalize(ConvOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad)
    return failure();
  Shape inner = shapeOf(pad.getInput()), outer = shapeOf(pad.getResult());
  if (inner.front() != outer.front() || inner.back() != outer.back())
    return failure();
  Shape low(op.getPadLow()), high(op.getPadHigh());
  for (size_t axis = 0; axis < low.size(); ++axis) {
    low[axis] += pad.getStarts()[axis + 1];
    high[axis] += outer[axis + 1] - inner[axis + 1] - pad.getStarts()[axis + 1];
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPadLow(low);
    op.setPadHigh(high);
  });
  return success();
}

/// Pooling has the shapes of a depthwise convolution.
template <typename Op>
static LogicalResult verifyPooling(Op op, Value image, Value pooled, Value positions) {
  Shape shape = shapeOf(image), filter(op.getSize()), dilations(filter.size(), 1);
  filter.append({1, shape.empty() ? 1 : shape.back()});
  if (failed(verifyConvolution(op, {shape, filter, shapeOf(pooled), op.getStrides(), dilations,
                                    op.getPadLow(), op.getPadHigh()})))
    return failure();
  for (auto [size, low, high] : llvm::zip(op.getSize(), op.getPadLow(), op.getPadHigh()))
    if (std::max(low, high) >= size)
      return op.emitOpError("expects less padding than a window");
  return positions ? verifyShape(op, "positions", positions, shapeOf(pooled)) : success();
}

LogicalResult SumPoolOp::verify() { return verifyPooling(*this, getInput(), getResult(), {}); }
LogicalResult MaxPoolOp::verify() {
  return verifyPooling(*this, getInput(), getResult(), getPositions());
}
LogicalResult UnpoolOp::verify() {
  return verifyPooling(*this, getResult(), getPooled(), getPositions());
}

LogicalResult TapOp::verify() {
  Shape from = shapeOf(getInput()), to = shapeOf(getResult());
  size_t spatial = getStrides().size();
  if (spatial < 1 || spatial > 3 ||
      !llvm::all_equal(
          {spatial, getOffsets().size(), getDivisors().size(), from.size() - 2, to.size() - 2}))
    return emitOpError("expects one to three spatial axes, and as many entries for the window");
  if (*llvm::min_element(getStrides()) < 1 || *llvm::min_element(getDivisors()) < 1)
    return emitOpError("expects positive strides and divisors");
  if (from.front() != to.front() || from.back() != to.back())
    return emitOpError("expects the result to keep the batch and the channels");
  return success();
}

} // namespace mlc::nn
