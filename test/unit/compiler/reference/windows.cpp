#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "test/unit/compiler/reference/epilogue.h"
#include "test/unit/compiler/reference/interpreter.h"

#include <cmath>

using namespace mlir;

namespace mlc::reference {
namespace {

struct Window {
  Point size, strides, dilations, padLow;
};

/// Visits each point of an output with each point of the image under its window, in row-major
/// order, and with that one's position in the window. Both points have the output's channel.
template <typename Visit>
void slide(const Window &window, nn::ShapeRef image, nn::ShapeRef output, Visit visit) {
  forEachPoint(output, [&](const Point &to) {
    int64_t position = -1;
    Point from = to;
    forEachPoint(window.size, [&](const Point &k) {
      ++position;
      for (size_t axis = 0; axis < k.size(); ++axis) {
        from[axis + 1] = to[axis + 1] * window.strides[axis] + k[axis] * window.dilations[axis] -
                         window.padLow[axis];
        if (from[axis + 1] < 0 || from[axis + 1] >= image[axis + 1])
          return;
      }
      visit(from, to, position);
    });
  });
}

/// The three passes sum the same triples of elements, each into another of the three.
template <typename Attributes>
Array convolve(Operation *op, exec::ConvPass pass, Attributes attributes, Interpreter &in) {
  Array first = in(op->getOperand(0)), second = in(op->getOperand(1));
  Array result(in.shapeOf(op->getResult(0)));
  bool isForward = pass == exec::ConvPass::Forward, toInput = pass == exec::ConvPass::InputGrad;
  Array &input = toInput ? result : first;
  Array &filter = isForward || toInput ? second : result;
  Array &output = isForward ? result : toInput ? first : second;

  auto library = dyn_cast<exec::LibraryOp>(op);
  bool filtersFirst = library && library.getFiltersFirst();
  nn::Shape shape = filter.shape;
  if (filtersFirst)
    std::ranges::rotate(shape, shape.begin() + 1);
  int64_t filters = shape.back(), channels = shape.end()[-2];
  int64_t weights = nn::elementCount(shape) / filters;
  int64_t groups = input.shape.back() / channels;
  Window window{Point(nn::ShapeRef(shape).drop_back(2)), Point(attributes.getStrides()),
                Point(attributes.getDilations()), Point(attributes.getPadLow())};
  slide(window, input.shape, output.shape, [&](Point from, const Point &to, int64_t k) {
    int64_t f = to.back();
    for (int64_t c = 0; c < channels; ++c) {
      from.back() = f / (filters / groups) * channels + c;
      int64_t weight = k * channels + c;
      Number &x = input[from],
             &w = filter.values[filtersFirst ? f * weights + weight : weight * filters + f],
             &y = output[to];
      (isForward ? y : toInput ? x : w) += isForward ? x * w : toInput ? y * w : x * y;
    }
  });
  return result;
}

template <typename Op>
Window poolingWindow(Op op) {
  return {Point(op.getSize()), Point(op.getStrides()), Point(op.getSize().size(), 1),
          Point(op.getPadLow())};
}

Array sumPool(nn::SumPoolOp op, Interpreter &in) {
  const Array &x = in(op.getInput());
  Array y(in.shapeOf(op));
  slide(poolingWindow(op), x.shape, y.shape,
        [&](const Point &from, const Point &to, int64_t) { y[to] += x[from]; });
  return y;
}

Arrays maxPool(nn::MaxPoolOp op, Interpreter &in) {
  const Array &x = in(op.getInput());
  Array y(in.shapeOf(op.getResult()), -INFINITY), positions(y.shape);
  slide(poolingWindow(op), x.shape, y.shape, [&](const Point &from, const Point &to, int64_t k) {
    if (x[from] > y[to] || (std::isnan(x[from]) && !std::isnan(y[to]))) {
      y[to] = x[from];
      positions[to] = k;
    }
  });
  return {y, positions};
}

Array unpool(nn::UnpoolOp op, Interpreter &in) {
  const Array &pooled = in(op.getPooled());
  const Array *positions = op.getPositions() ? &in(op.getPositions()) : nullptr;
  Array image(in.shapeOf(op));
  slide(poolingWindow(op), image.shape, pooled.shape,
        [&](const Point &from, const Point &to, int64_t k) {
          if (!positions || (*positions)[to] == k)
            image[from] += pooled[to];
        });
  return image;
}

Array tap(nn::TapOp op, Interpreter &in) {
  const Array &x = in(op.getInput());
  Array y(in.shapeOf(op));
  forEachPoint(y.shape, [&](const Point &to) {
    Point from = to;
    for (auto [axis, stride, offset, divisor] :
         llvm::enumerate(op.getStrides(), op.getOffsets(), op.getDivisors())) {
      int64_t scaled = to[axis + 1] * stride + offset;
      from[axis + 1] = scaled / divisor;
      if (scaled < 0 || scaled % divisor != 0 || from[axis + 1] >= x.shape[axis + 1])
        return;
    }
    y[to] = x[from];
  });
  return y;
}

} // namespace

Evaluation evaluateWindow(Operation *op, Interpreter &in) {
  if (auto conv = dyn_cast<nn::ConvOp>(op))
    return only(convolve(op, exec::ConvPass::Forward, conv, in));
  if (auto conv = dyn_cast<nn::ConvInputGradOp>(op))
    return only(convolve(op, exec::ConvPass::InputGrad, conv, in));
  if (auto conv = dyn_cast<nn::ConvFilterGradOp>(op))
    return only(convolve(op, exec::ConvPass::FilterGrad, conv, in));
  if (auto library = dyn_cast<exec::LibraryOp>(op))
    if (auto conv = dyn_cast<exec::ConvAttr>(library.getRoutine()))
      return only(applyEpilogue(library, convolve(op, conv.getPass(), conv, in), in));
  if (auto pool = dyn_cast<nn::SumPoolOp>(op))
    return only(sumPool(pool, in));
  if (auto pool = dyn_cast<nn::MaxPoolOp>(op))
    return maxPool(pool, in);
  if (auto pool = dyn_cast<nn::UnpoolOp>(op))
    return only(unpool(pool, in));
  if (auto place = dyn_cast<nn::TapOp>(op))
    return only(tap(place, in));
  return std::nullopt;
}

} // namespace mlc::reference
