// Reductions, products and the composites, the last from their formulas.
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"
#include "test/unit/compiler/reference/epilogue.h"
#include "test/unit/compiler/reference/interpreter.h"

#include <cmath>

using namespace mlir;

namespace mlc::reference {

static Array reduce(nn::Combiner combiner, const Array &x, ArrayRef<int64_t> axes) {
  bool sums = combiner == nn::Combiner::Sum, maximizes = combiner == nn::Combiner::Max;
  Array y(nn::dropAxes(x.shape, axes), sums ? 0 : maximizes ? -INFINITY : INFINITY);
  Point kept = nn::otherAxes(std::ssize(x.shape), axes);
  forEachPoint(x.shape, [&](const Point &at) {
    Number term = x[at], &total = y[pick(at, kept)];
    if (sums)
      total += term;
    else if (std::isnan(term) || (maximizes ? term > total : term < total))
      total = term;
  });
  return y;
}

static Array einsum(nn::EinsumOp op, Interpreter &in) {
  nn::Equation terms = op.getTerms();
  std::string letters;
  nn::Shape lengths;
  auto loopsOf = [&](StringRef term, Value tensor) {
    Point loops;
    for (auto [letter, length] : llvm::zip_equal(term, in.shapeOf(tensor))) {
      if (!llvm::is_contained(letters, letter)) {
        letters += letter;
        lengths.push_back(length);
      }
      loops.push_back(static_cast<int64_t>(letters.find(letter)));
    }
    return loops;
  };
  Point left = loopsOf(terms.lhs, op.getLhs()), right = loopsOf(terms.rhs, op.getRhs());
  Point result = loopsOf(terms.result, op);
  const Array &lhs = in(op.getLhs()), &rhs = in(op.getRhs());
  Array y(in.shapeOf(op));
  forEachPoint(lengths, [&](const Point &at) {
    y[pick(at, result)] += lhs[pick(at, left)] * rhs[pick(at, right)];
  });
  return y;
}

static Array matmul(exec::LibraryOp op, exec::MatmulAttr routine, Interpreter &in) {
  auto element = [](auto &array, ArrayRef<int64_t> strides, int64_t b, int64_t row,
                    int64_t column) -> auto & {
    return array.values.at(b * strides[0] + row * strides[1] + column * strides[2]);
  };
  const Array &lhs = in(op.getOperand(0)), &rhs = in(op.getOperand(1));
  ArrayRef<int64_t> left = routine.getLhs(), right = routine.getRhs(), result = routine.getResult();
  Array y(in.shapeOf(op.getResult(0)));
  Point lengths = {routine.getB(), routine.getM(), routine.getN(), routine.getK()};
  forEachPoint(lengths, [&](const Point &at) {
    int64_t b = at[0], m = at[1], n = at[2], k = at[3];
    element(y, result, b, m, n) += element(lhs, left, b, m, k) * element(rhs, right, b, k, n);
  });
  return applyEpilogue(op, std::move(y), in);
}

static Arrays moments(const Array &x, ArrayRef<int64_t> axes) {
  auto average = [&](const Array &terms) {
    Array total = reduce(nn::Combiner::Sum, terms, axes);
    for (Number &number : total.values)
      number /= nn::elementCount(pick(x.shape, axes));
    return total;
  };
  Point kept = nn::otherAxes(std::ssize(x.shape), axes);
  Array mean = average(x);
  return {mean, average(tabulate(x.shape, [&](const Point &at) {
            Number deviation = x[at] - mean[pick(at, kept)];
            return deviation * deviation;
          }))};
}

static Array normalize(nn::NormalizeOp op, Interpreter &in) {
  const Array &x = in(op.getInput()), &mean = in(op.getMean());
  const Array &scale = in(op.getScale()), &offset = in(op.getOffset());
  return tabulate(x.shape, [&, axis = op.getAxis()](const Point &at) {
    return (x[at] - mean.values[at[axis]]) * scale.values[at[axis]] + offset.values[at[axis]];
  });
}

/// A `Number` has the range for `exp` of any logit that a test uses.
static Array crossEntropy(const Array &logits, const Array &targets) {
  int64_t last = std::ssize(logits.shape) - 1;
  Array powers = tabulate(logits.shape, [&](const Point &at) { return std::exp(logits[at]); });
  Array totals = reduce(nn::Combiner::Sum, powers, last);
  Array terms = tabulate(logits.shape, [&](const Point &at) {
    return -targets[at] * std::log(powers[at] / totals[Point(at.begin(), at.end() - 1)]);
  });
  return reduce(nn::Combiner::Sum, terms, last);
}

Evaluation evaluateReduction(Operation *op, Interpreter &in) {
  if (auto reduction = dyn_cast<nn::ReduceOp>(op))
    return only(reduce(reduction.getCombiner(), in(reduction.getInput()), reduction.getAxes()));
  if (auto product = dyn_cast<nn::EinsumOp>(op))
    return only(einsum(product, in));
  if (auto library = dyn_cast<exec::LibraryOp>(op))
    if (auto routine = dyn_cast<exec::MatmulAttr>(library.getRoutine()))
      return only(matmul(library, routine, in));
  if (auto statistics = dyn_cast<nn::MomentsOp>(op))
    return moments(in(statistics.getInput()), statistics.getAxes());
  if (auto normalization = dyn_cast<nn::NormalizeOp>(op))
    return only(normalize(normalization, in));
  if (auto loss = dyn_cast<nn::SoftmaxCrossEntropyOp>(op))
    return only(crossEntropy(in(loss.getLogits()), in(loss.getTargets())));
  return std::nullopt;
}

} // namespace mlc::reference
