#include "compiler/passes.h"
#include "dialects/nn/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_MERGEPRODUCTS
#include "compiler/passes.h.inc"

namespace {

/// Of the inputs of `nn.attention`.
constexpr int64_t kHeadAxis = 2;

/// `einsum(x, weight) + bias`, whose heads come from the weight and the bias alone.
struct Projection {
  static std::optional<Projection> of(Value value) {
    Projection found{.result = value};
    if (auto add = value.getDefiningOp<nn::AddOp>(); add && value.hasOneUse()) {
      found.bias = add.getRhs().getDefiningOp<nn::BroadcastOp>();
      if (!found.bias || !llvm::is_contained(found.bias.getAxes(), kHeadAxis))
        return std::nullopt;
      value = add.getLhs();
    }
    found.product = value.getDefiningOp<nn::EinsumOp>();
    if (!found.product || !value.hasOneUse() || nn::hasBatch(found.product.getRhs().getType()))
      return std::nullopt;
    nn::Equation terms = found.product.getTerms();
    if (llvm::is_contained(terms.lhs, terms.result[kHeadAxis]))
      return std::nullopt;
    return found;
  }

  bool joins(Projection other) {
    auto shape = [](Value value) { return nn::dropAxes(nn::shapeOf(value), kHeadAxis); };
    return product.getLhs() == other.product.getLhs() &&
           product.getEquation() == other.product.getEquation() &&
           shape(result) == shape(other.result) &&
           (bias ? other.bias && bias.getAxes() == other.bias.getAxes() : !other.bias);
  }

  void erase() {
    if (bias)
      result.getDefiningOp()->erase();
    product.erase();
  }

  Value result;
  nn::EinsumOp product;
  nn::BroadcastOp bias; ///< May be null.
};

Value merge(MutableArrayRef<Projection> group, nn::Builder &builder) {
  nn::Tensors weights, biases;
  for (Projection &projection : group) {
    weights.emplace_back(builder, projection.product.getRhs());
    if (projection.bias)
      biases.emplace_back(builder, projection.bias.getInput());
  }
  nn::EinsumOp product = group.front().product;
  nn::Equation terms = product.getTerms();
  auto weightAxis = static_cast<int64_t>(terms.rhs.find(terms.result[kHeadAxis]));
  nn::Tensor merged =
      nn::einsum(terms.str(), {builder, product.getLhs()}, nn::concat(weights, weightAxis));
  if (biases.empty())
    return merged.value();
  ArrayRef<int64_t> axes = group.front().bias.getAxes();
  nn::Tensor bias = nn::concat(biases, llvm::find(axes, kHeadAxis) - axes.begin());
  return (merged + nn::broadcast(bias, merged.shape(), axes)).value();
}

struct MergeProducts : impl::MergeProductsBase<MergeProducts> {
  using MergeProductsBase::MergeProductsBase;

  void runOnOperation() override {
    SmallVector<nn::AttentionOp> ops;
    getOperation().walk([&](nn::AttentionOp op) { ops.push_back(op); });
    for (nn::AttentionOp op : ops)
      for (unsigned first = 0; first < op.getInputs().size(); ++first)
        mergeFrom(op, first);
  }

  void mergeFrom(nn::AttentionOp op, unsigned first) {
    SmallVector<Projection> group;
    for (Value input : op.getInputs().drop_front(first)) {
      std::optional<Projection> next = Projection::of(input);
      if (!next || next->product->getBlock() != op->getBlock() ||
          (!group.empty() && !group.front().joins(*next)))
        break;
      group.push_back(*next);
    }
    if (group.size() < 2 || !pays(group))
      return;
    nn::Builder builder(op.getLoc(), op);
    op.getInputsMutable().slice(first, group.size()).assign(merge(group, builder));
    for (Projection &projection : group)
      projection.erase();
  }

  /// Each product that goes saves about four passes over `x`, and the weights are read and written.
  bool pays(MutableArrayRef<Projection> group) const {
    int64_t input = nn::elementCount(nn::shapeOf(group.front().product.getLhs())), weights = 0;
    for (Projection &projection : group)
      weights += projection.product.getRhs().getType().getNumElements();
    return 2 * (std::ssize(group) - 1) * (nn::isBatch(input) ? -input * rows : input) >= weights;
  }
};

} // namespace
} // namespace mlc
