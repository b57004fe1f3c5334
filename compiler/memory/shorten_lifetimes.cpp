#include "compiler/memory/lifetimes.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_SHORTENLIFETIMES
#include "compiler/passes.h.inc"

namespace {

/// Less is not worth disturbing the order that fusion chose.
constexpr int64_t kMinGain = 64 << 10;

bool onlyNames(Operation *op) {
  return isa_and_nonnull<nn::ReshapeOp, nn::ReadOp, nn::ConstantOp>(op);
}

class Hoister {
public:
  explicit Hoister(func::FuncOp function) : block(function.front()), lifetimes(function) {
    for (Operation &top : block)
      top.walk([&](Operation *op) {
        if (auto assign = dyn_cast<nn::AssignOp>(op))
          replaced[lifetimes.ownerOf(assign.getValue())].push_back(
              lifetimes.readOf(assign.getVariableAttr().getAttr()));
        if (!onlyNames(op))
          for (Value operand : op->getOperands())
            readers[lifetimes.ownerOf(operand)].push_back(&top);
      });
  }

  void run() {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
      if (isa<exec::LaunchOp, exec::LibraryOp>(op))
        hoist(op);
  }

private:
  /// Null stands for the start of the block.
  static Operation *later(Operation *a, Operation *b) {
    return !a || (b && a->isBeforeInBlock(b)) ? b : a;
  }

  static Operation *producerOf(Value value) {
    Operation *op = value.getDefiningOp();
    if (auto reshape = dyn_cast_or_null<nn::ReshapeOp>(op))
      return producerOf(reshape.getInput());
    return onlyNames(op) ? nullptr : op;
  }

  Operation *lastOtherReader(Value owner, Operation *op) const {
    Operation *last = nullptr;
    if (auto found = readers.find(owner); found != readers.end())
      for (Operation *reader : found->second)
        last = reader == op ? last : later(last, reader);
    return last;
  }

  void hoist(Operation *op) {
    Value largest;
    int64_t gain = 0;
    Operation *after = nullptr;
    for (Value operand : op->getOperands()) {
      after = later(after, producerOf(operand));
      if (Value owner = lifetimes.ownerOf(operand); lifetimes.arenaBytesOf(owner) > gain) {
        largest = owner;
        gain = lifetimes.arenaBytesOf(owner);
      }
    }
    for (Value result : op->getResults())
      gain -= lifetimes.arenaBytesOf(result);
    if (gain < kMinGain)
      return;
    after = later(after, lastOtherReader(largest, op));
    for (Value result : op->getResults())
      for (Value old : replaced.lookup(result))
        after = later(after, lastOtherReader(old, op));
    if (after->isBeforeInBlock(op))
      moveWithNames(op, after);
  }

  static void moveWithNames(Operation *op, Operation *after) {
    op->moveAfter(after);
    for (Value operand : op->getOperands())
      if (Operation *name = operand.getDefiningOp(); onlyNames(name) && op->isBeforeInBlock(name))
        moveWithNames(name, after);
  }

  Block &block;
  Lifetimes lifetimes;
  DenseMap<Value, SmallVector<Operation *>> readers;
  DenseMap<Value, SmallVector<Value, 1>> replaced; ///< The old values of the variables it is for.
};

struct ShortenLifetimes : impl::ShortenLifetimesBase<ShortenLifetimes> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (!exec::isKernel(function))
        Hoister(function).run();
  }
};

} // namespace
} // namespace mlc
