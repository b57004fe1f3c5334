#include "compiler/fusion/storage.h"

#include "compiler/fusion/homes.h"
#include "compiler/lowering/windows.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

/// Computing this much again is cheaper than a store and a load.
static constexpr int64_t kCheapCost = 8;
/// And this much, if the value has so many elements that it leaves the cache before it is used.
static constexpr int64_t kCheapCostOfLarge = 24, kLargeElements = 1 << 18;
/// A larger expression is stored, which bounds the size of kernels.
static constexpr int64_t kMaxOps = 64;
static constexpr size_t kMaxReads = 16;

template <typename Op>
static bool windowsOverlap(Op op) {
  return llvm::any_of(llvm::zip(op.getSize(), op.getStrides()),
                      [](auto axis) { return std::get<0>(axis) > std::get<1>(axis); });
}

bool reduces(Operation *op) {
  if (auto unpool = dyn_cast<nn::UnpoolOp>(op))
    return !isUnrolled(unpool);
  return isa<nn::ReduceOp, nn::EinsumOp, nn::MaxPoolOp, nn::SumPoolOp>(op);
}

static bool needsMemory(Value value);

/// A reshape of memory is free, whereas one inside a kernel divides every index, unless it only
/// adds or drops axes of length 1.
static bool isAlias(nn::ReshapeOp op) {
  auto lengths = [](Value value) {
    return llvm::filter_to_vector(nn::shapeOf(value), [](int64_t length) { return length != 1; });
  };
  return lengths(op.getInput()) != lengths(op.getResult()) || needsMemory(op.getResult());
}

static bool isOpaque(Operation *op) {
  if (auto reshape = dyn_cast<nn::ReshapeOp>(op))
    return isAlias(reshape);
  return !op->hasTrait<nn::Pointwise>() && !reduces(op) && !asDepthwise(op) &&
         !isa<nn::FillOp, nn::IotaOp, nn::BroadcastOp, nn::TransposeOp, nn::SliceOp, nn::PadOp,
              nn::ConcatOp, nn::ReverseOp, nn::UnpoolOp, nn::TapOp, nn::GatherOp, nn::TakeOp>(op);
}

static bool needsMemory(Value value) {
  return llvm::any_of(value.getUsers(),
                      [](Operation *user) { return isa<nn::EinsumOp>(user) || isOpaque(user); });
}

static int64_t costOf(Operation *op) {
  // Never twice, since its products may skip their rounding in one kernel and not in the other.
  if (asDepthwise(op))
    return kCheapCostOfLarge + 1;
  if (auto unpool = dyn_cast<nn::UnpoolOp>(op))
    return windowsOverlap(unpool) ? 2 * kCheapCost : 2;
  if (!op->hasTrait<nn::Pointwise>())
    return isa<nn::TapOp, nn::PadOp, nn::ConcatOp, nn::GatherOp, nn::TakeOp>(op) ? 2 : 0;
  if (isa<nn::AddOp, nn::SubOp, nn::MulOp, nn::NegOp, nn::AbsOp, nn::MaxOp, nn::MinOp, nn::ReluOp,
          nn::FloorOp, nn::CompareOp, nn::SelectOp, nn::AndOp, nn::OrOp, nn::CastOp>(op))
    return 1;
  return isa<nn::DivOp>(op) ? kCheapCost / 2 : 2 * kCheapCost;
}

/// Whether computing `value` again would move about as much memory as loading it, and little else.
static bool isCheap(Value value, const Expression &expression, int64_t cost = kCheapCost) {
  auto type = cast<ShapedType>(value.getType());
  int64_t elementsRead = 0;
  for (auto [read, aligned] : expression.reads)
    elementsRead +=
        std::min(cast<ShapedType>(read.getType()).getNumElements(), type.getNumElements());
  return expression.cost <= cost && 2 * elementsRead <= 3 * type.getNumElements();
}

/// Whether a large value would be stored only to wait for users that follow some other work, as
/// what an activation keeps for its derivative does.
static bool isLargeAndWaits(Operation *op) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (!type.getElementType().isF32() || type.getNumElements() < kLargeElements)
    return false;
  Operation *next = op;
  while (!next->hasTrait<OpTrait::IsTerminator>() && !isa<exec::LibraryOp>(next))
    next = next->getNextNode();
  auto isLate = [&](Operation *user) {
    return user->getBlock() == op->getBlock() && next->isBeforeInBlock(user);
  };
  return llvm::any_of(op->getUsers(), isLate) &&
         llvm::count_if(op->getUsers(), std::not_fn(isLate)) <= 1;
}

/// Such a scalar is computed by all that use it, which saves a GPU the wait for a launch. One that
/// read a variable would keep that from being updated in place.
static bool isCheapScalar(Operation *op, const Expression &expression) {
  Value value = op->getResult(0);
  return nn::shapeOf(value).empty() && expression.cost <= kCheapCost && !needsMemory(value) &&
         expression.ops <= 2 * kCheapCost &&
         llvm::none_of(llvm::make_first_range(expression.reads), homeOf);
}

/// Whether `user` slides a window over `value`, and would spend more on computing it for each place
/// than on memory.
static bool isTooCostlyUnder(Operation *user, Value value, const Expression &expression) {
  if (auto unpool = dyn_cast<nn::UnpoolOp>(user))
    return windowsOverlap(unpool) || expression.cost > kCheapCost / 2;
  std::optional<nn::Convolution> conv = asDepthwise(user);
  return conv && (value != user->getOperand(0) || !isCheap(value, expression) ||
                  expression.cost * tapCount(*conv) > kMaxOps);
}

static bool isWorthStoring(Operation *op, const Expression &expression) {
  Value value = op->getResult(0);
  if (needsMemory(value) || expression.ops > kMaxOps || expression.reads.size() > kMaxReads)
    return true;
  if (expression.cost == 0)
    return false;
  bool shared = !llvm::all_equal(value.getUsers());
  for (Operation *user : value.getUsers()) {
    // Each of these may ask for more elements than the value has.
    if (isa<nn::BroadcastOp, nn::TakeOp>(user) || isTooCostlyUnder(user, value, expression) ||
        (isa<nn::ConcatOp>(user) && isa<nn::ConcatOp>(op)))
      return true;
    shared |=
        user->getBlock() != op->getBlock() ||
        TypeSwitch<Operation *, bool>(user)
            .Case<nn::MaxPoolOp, nn::SumPoolOp>([](auto pool) { return windowsOverlap(pool); })
            .Default([](Operation *) { return false; });
  }
  return shared && !isCheap(value, expression) &&
         !(isCheap(value, expression, kCheapCostOfLarge) && isLargeAndWaits(op));
}

StoragePlan::StoragePlan(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isOpaque(op))
      return;
    Expression expression = gather(op);
    bool isRoot = reduces(op) || (!isCheapScalar(op, expression) && isWorthStoring(op, expression));
    roles[op] = isRoot ? Role::Root : Role::Inlined;
    expressions[op] = std::move(expression);
  });
}

bool StoragePlan::isStored(Value value) const {
  return roleOf(value.getDefiningOp()) != Role::Inlined;
}

Expression StoragePlan::gather(Operation *op) const {
  Expression expression{.ops = 1, .cost = costOf(op)};
  bool keepsIndex = op->hasTrait<nn::Pointwise>() || isa<nn::ReduceOp>(op);
  for (Value operand : llvm::SmallSetVector<Value, 4>(llvm::from_range, op->getOperands())) {
    if (isStored(operand)) {
      expression.reads.add(operand, keepsIndex);
      continue;
    }
    const Expression &inner = expressionOf(operand.getDefiningOp());
    expression.ops += inner.ops;
    expression.cost += inner.cost;
    for (auto [value, aligned] : inner.reads)
      expression.reads.add(value, aligned && keepsIndex);
  }
  return expression;
}

} // namespace mlc
