#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_RECOMPUTEMASKS
#include "compiler/passes.h.inc"

namespace {

/// More than these would cost more than the memory that they spare.
constexpr size_t kMaxOps = 24;

/// The cheap element-wise ops behind a value, and the whole tensors that they start from.
struct Chain {
  explicit Chain(Value value) { add(value); }

  void add(Value value) {
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<nn::FillOp, nn::IotaOp, nn::BroadcastOp>(op) || !seen.insert(value).second)
      return;
    if (seen.size() > kMaxOps ||
        !isa_and_nonnull<nn::AddOp, nn::SubOp, nn::MulOp, nn::MinOp, nn::MaxOp, nn::ReluOp,
                         nn::CompareOp, nn::SelectOp>(op)) {
      sources.push_back(value);
      return;
    }
    for (Value operand : op->getOperands())
      add(operand);
    ops.push_back(op);
  }

  SmallVector<Operation *> ops; ///< Each after its operands.
  SmallVector<Value> sources;
  DenseSet<Value> seen;
};

/// Whether `user` is the product that gives a normalization's scale its gradient: its other factor
/// comes from one of the mask's two sources alone.
bool readsOneSource(Operation *user, nn::SelectOp mask, const Chain &masking) {
  auto product = dyn_cast<nn::MulOp>(user);
  if (!product)
    return false;
  Chain other(product.getLhs() == mask ? product.getRhs() : product.getLhs());
  return other.sources.size() == 1 && llvm::is_contained(masking.sources, other.sources.front());
}

void recompute(nn::SelectOp mask) {
  Chain masking(mask);
  // A generated input gradient is not among them: it is masked before it is stored.
  auto isStored = [](Value source) {
    return isa_and_nonnull<exec::LibraryOp, nn::ConvOp>(source.getDefiningOp());
  };
  auto staysInKernel = [&](Operation *user) {
    return isa<nn::MulOp, nn::SelectOp, nn::ReduceOp>(user) && user->getBlock() == mask->getBlock();
  };
  if (masking.sources.size() != 2 || !llvm::all_of(masking.sources, isStored) ||
      !llvm::all_of(mask->getUsers(), staysInKernel) ||
      llvm::none_of(mask->getUsers(),
                    [&](Operation *user) { return readsOneSource(user, mask, masking); }))
    return;
  for (OpOperand &use : llvm::make_early_inc_range(mask->getUses())) {
    OpBuilder builder(use.getOwner());
    IRMapping copies;
    for (Operation *op : masking.ops)
      builder.clone(*op, copies);
    use.set(copies.lookup(mask.getResult()));
  }
  for (Operation *op : llvm::reverse(masking.ops))
    if (op->use_empty())
      op->erase();
}

struct RecomputeMasks : impl::RecomputeMasksBase<RecomputeMasks> {
  void runOnOperation() override {
    getOperation().walk([](nn::SelectOp mask) {
      if (mask.getResult().hasNUsesOrMore(2))
        recompute(mask);
    });
  }
};

} // namespace
} // namespace mlc
