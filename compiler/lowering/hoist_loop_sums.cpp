// A sum over the steps of small products is one large product, whose contracted axes include time.
#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_HOISTLOOPSUMS
#include "compiler/passes.h.inc"

namespace {

using nn::ScanOp;
using nn::Tensor;

/// Only a product over the batch goes: its factors are activations, which are stacked anyway.
bool isHoistable(Value term, ScanOp scan) {
  Operation *op = term.getDefiningOp();
  return isa_and_nonnull<nn::EinsumOp, nn::ConvFilterGradOp>(op) && term.hasOneUse() &&
         !nn::hasBatch(term.getType()) && llvm::all_of(op->getOperands(), [&](Value factor) {
           return factor.getParentBlock() == scan.getBody() && nn::hasBatch(factor.getType());
         });
}

/// The terms of a tree of additions whose partial sums nothing else uses.
void collectTerms(Value sum, Block *body, SmallVectorImpl<Value> &terms) {
  auto add = sum.getDefiningOp<nn::AddOp>();
  if (!add || !sum.hasOneUse() || add->getBlock() != body)
    return terms.push_back(sum);
  collectTerms(add.getLhs(), body, terms);
  collectTerms(add.getRhs(), body, terms);
}

/// The sum of `product` over the first axis of the stacks of its factors.
Tensor sumOverSteps(Operation *product, Tensor lhs, Tensor rhs) {
  if (auto einsum = dyn_cast<nn::EinsumOp>(product)) {
    nn::Equation terms = einsum.getTerms();
    StringRef letters = "tuvwxyzabcdefghijklmnopqrsABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char time = letters[letters.find_first_not_of(einsum.getEquation())];
    return nn::einsum(nn::Equation{time + terms.lhs, time + terms.rhs, terms.result}.str(), lhs,
                      rhs);
  }
  auto asImages = [](Tensor stack) {
    nn::Shape shape = nn::dropAxes(stack.shape(), 0);
    shape.front() *= stack.dim(0);
    return nn::reshape(nn::moveAxis(stack, 0, 1), shape).value();
  };
  Value images[] = {asImages(lhs), asImages(rhs)};
  return {lhs.builder(),
          nn::cloneWithShape(lhs.builder(), product, images, nn::shapeOf(product->getResult(0)))};
}

class Hoister {
public:
  explicit Hoister(ScanOp scan) : scan(scan), rewriter(scan.getContext()) {}

  void run() {
    for (unsigned carry = 0; carry < scan.getNumCarries(); ++carry)
      takeProducts(carry);
    if (products.empty())
      return;
    stackFactors();
    nn::Builder builder(scan.getLoc(), scan.getContext());
    builder.setInsertionPointAfter(scan);
    for (auto &[carry, terms] : products) {
      Value last = scan.getResult(carry);
      auto uses = llvm::to_vector(llvm::make_pointer_range(last.getUses()));
      Tensor total(builder, last);
      for (Operation *product : terms)
        total = total + sumOverSteps(product, {builder, stackOf(product->getOperand(0))},
                                     {builder, stackOf(product->getOperand(1))});
      for (OpOperand *use : uses)
        use->set(total.value());
    }
  }

private:
  /// Leaves the carry with its other terms. `--canonicalize` removes what is then dead or idle.
  void takeProducts(unsigned carry) {
    Value total = scan.getCarryArguments()[carry];
    OpOperand &next = scan.getYield()->getOpOperand(carry);
    SmallVector<Value> terms;
    collectTerms(next.get(), scan.getBody(), terms);
    auto goes = [&](Value term) { return isHoistable(term, scan); };
    if (!total.hasOneUse() || !llvm::is_contained(terms, total) || llvm::none_of(terms, goes))
      return;
    nn::Builder builder(next.get().getLoc(), scan.getYield());
    Tensor rest(builder, total);
    for (Value term : terms)
      if (goes(term))
        products[carry].push_back(term.getDefiningOp());
      else if (term != total)
        rest = rest + Tensor(builder, term);
    next.set(rest.value());
  }

  void stackFactors() {
    SetVector<Value> missing;
    for (auto &[carry, terms] : products)
      for (Operation *product : terms)
        for (Value factor : product->getOperands())
          if (!stackOf(factor))
            missing.insert(factor);
    scan = scan.appendOutputs(rewriter, missing.getArrayRef());
  }

  Value stackOf(Value factor) {
    for (auto [slice, sequence] : llvm::zip_equal(scan.getSliceArguments(), scan.getSequences()))
      if (slice == factor)
        return sequence;
    for (auto [output, stack] : llvm::zip_equal(scan.getStepOutputs(), scan.getStackedOutputs()))
      if (output == factor)
        return stack;
    return {};
  }

  ScanOp scan;
  IRRewriter rewriter;
  llvm::MapVector<unsigned, SmallVector<Operation *>> products; ///< By carry.
};

struct HoistLoopSums : impl::HoistLoopSumsBase<HoistLoopSums> {
  void runOnOperation() override {
    SmallVector<ScanOp> scans;
    getOperation().walk([&](ScanOp scan) { scans.push_back(scan); });
    for (ScanOp scan : scans)
      Hoister(scan).run();
  }
};

} // namespace
} // namespace mlc
