#include "compiler/codegen/cpu/totals.h"

using namespace mlir;

namespace mlc {

/// Lane i of the result is the total of vector i. There are no more vectors than lanes.
static Value reduceTogether(nn::Builder &builder, vector::CombiningKind kind,
                            SmallVector<Value> vectors, int64_t lanes) {
  // Each step combines the lanes that differ in one bit. That bit then tells two vectors apart.
  for (int64_t bit = 1; bit < lanes; bit *= 2) {
    SmallVector<int64_t> own, partner;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      own.push_back(lane + (lane & bit ? lanes : 0));
      partner.push_back(own.back() ^ bit);
    }
    SmallVector<Value> halved;
    for (size_t first = 0; first < vectors.size(); first += 2) {
      Value even = vectors[first], odd = vectors[std::min(first + 1, vectors.size() - 1)];
      Value kept = builder.create<vector::ShuffleOp>(even, odd, own);
      halved.push_back(
          vector::makeArithReduction(builder, builder.getLoc(), kind, kept,
                                     builder.create<vector::ShuffleOp>(even, odd, partner)));
    }
    vectors = std::move(halved);
  }
  return vectors.front();
}

SmallVector<Value> reduceLanes(nn::Builder &builder, vector::CombiningKind kind,
                               ArrayRef<Value> vectors) {
  // Reassociation lets LLVM add the lanes as a tree, whose shape is fixed all the same.
  if (vectors.size() == 1)
    return {builder.create<vector::ReductionOp>(kind, vectors[0], arith::FastMathFlags::reassoc)};
  int64_t lanes = cast<VectorType>(vectors.front().getType()).getNumElements();
  SmallVector<Value> totals;
  while (!vectors.empty()) {
    ArrayRef<Value> some = vectors.take_front(lanes);
    Value together = reduceTogether(builder, kind, llvm::to_vector(some), lanes);
    for (int64_t lane = 0; lane < std::ssize(some); ++lane)
      totals.push_back(builder.create<vector::ExtractOp>(together, lane));
    vectors = vectors.drop_front(some.size());
  }
  return totals;
}

} // namespace mlc
