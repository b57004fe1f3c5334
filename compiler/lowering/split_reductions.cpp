#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "compiler/passes.h.inc"

namespace {

/// One part of a reduction should span about this many elements, which fit a core's own cache.
constexpr int64_t kPartElements = 1 << 15;
/// With fewer terms in each partial result, storing those costs more than the split gains.
constexpr int64_t kMinTerms = 32;

/// Whether the axes from `first` on span too much for one part, with `terms` terms for a result.
bool isTooLong(nn::ShapeRef shape, int64_t first, int64_t terms) {
  return nn::elementCount(shape.drop_front(first)) > kPartElements && terms >= 4 * kMinTerms;
}

/// Into what pieces to cut an axis of `length` so that a part is short enough. A divisor if there
/// is a fair one.
int64_t pieceLength(int64_t length, int64_t elementsAfter, int64_t termsAfter) {
  int64_t longest = std::max(kPartElements / elementsAfter, 2 * kMinTerms / termsAfter);
  for (int64_t piece = longest; 4 * piece > longest && piece * termsAfter >= kMinTerms; --piece)
    if (length % piece == 0)
      return piece;
  return longest;
}

void split(nn::ReduceOp op) {
  nn::Builder builder(op.getLoc(), op);
  nn::Tensor x(builder, op.getInput());
  nn::Shape shape = x.shape();
  // The first stage reduces `inner`. The leading axes that it keeps are the second stage's.
  nn::Axes inner(op.getAxes()), outer;
  int64_t terms = nn::elementCount(shape) / op.getType().getNumElements();
  while (!inner.empty() && isTooLong(shape, inner.front(), terms)) {
    int64_t axis = inner.front(), termsAfter = terms / shape[axis];
    if (termsAfter >= kMinTerms) {
      outer.push_back(axis);
      inner.erase(inner.begin());
      terms = termsAfter;
      continue;
    }
    // Keeping the whole axis would leave too little to reduce, so only a factor of it is kept. That
    // takes a reshape, which stores the input, so it must be worth several parts.
    int64_t after = nn::elementCount(nn::ShapeRef(shape).drop_front(axis + 1));
    int64_t piece = pieceLength(shape[axis], after, termsAfter);
    int64_t pieces = llvm::divideCeilSigned(shape[axis], piece);
    bool needsZeros = pieces * piece > shape[axis];
    if (pieces >= 16 && (!needsZeros || op.getCombiner() == nn::Combiner::Sum)) {
      nn::Axes none(shape.size()), zeros = none;
      zeros[axis] = pieces * piece - shape[axis];
      x = pad(x, none, zeros);
      shape[axis] = pieces;
      shape.insert(shape.begin() + axis + 1, piece);
      outer.push_back(axis);
      for (int64_t &later : inner)
        ++later;
    }
    break;
  }
  if (outer.empty())
    return;
  Type partsType = nn::tensorType(nn::dropAxes(shape, inner), x.elementType());
  Value parts = builder.create<nn::ReduceOp>(partsType, op.getCombiner(),
                                             nn::reshape(x, shape).value(), inner);
  op.getInputMutable().assign(parts);
  op.setAxes(outer);
}

struct SplitReductions : impl::SplitReductionsBase<SplitReductions> {
  using SplitReductionsBase::SplitReductionsBase;

  void runOnOperation() override { getOperation().walk(split); }
};

} // namespace
} // namespace mlc
