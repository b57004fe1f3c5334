#include "compiler/origins.h"
#include "compiler/passes.h"
#include "compiler/values_read.h"
#include "dialects/dist/ops.h"

#include <deque>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_BUCKETCOLLECTIVES
#include "compiler/passes.h.inc"

namespace {

bool isCollective(Operation *op) { return isa<dist::AllReduceOp, dist::AllGatherOp>(op); }

/// Work on mirrored values alone, which the rest of the step may overtake.
bool canWait(Operation *op) {
  return !isCollective(op) && op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         llvm::none_of(op->getOperandTypes(), nn::hasBatch) &&
         llvm::none_of(op->getResultTypes(), nn::hasBatch);
}

/// What becomes of an op's results, from the least pressing to the most.
enum class Need : uint8_t { Metrics, EndOfBlock, MidStep };

DenseMap<Operation *, Need> findNeeds(Block &block, const SymbolTable &symbols) {
  DenseMap<Operation *, Need> needs;
  for (Operation &op : llvm::reverse(block)) {
    Need need = Need::Metrics;
    if (auto assign = dyn_cast<nn::AssignOp>(op))
      if (!symbols.lookup<nn::VariableOp>(assign.getVariable()).getMetric())
        need = Need::EndOfBlock;
    for (Operation *user : op.getUsers()) {
      user = block.findAncestorOpInBlock(*user);
      bool ends = user->hasTrait<OpTrait::IsTerminator>();
      need = std::max(need, ends ? Need::EndOfBlock : canWait(user) ? needs[user] : Need::MidStep);
    }
    needs[&op] = need;
  }
  return needs;
}

/// Collectives that travel as one.
struct Pack {
  dist::Collective collective;
  Type elementType; ///< Null for a gather, which moves bytes.
  bool isBucket = false;
  SmallVector<Operation *> members;
  int64_t bytes = 0;
  size_t ready = 0; ///< How many members have their operand.
  dist::StartOp start;
};

/// Rebuilds a block by moving each op to its end in turn, but for those that it holds back.
class Scheduler {
public:
  Scheduler(Block &block, const SymbolTable &symbols, int64_t bucketBytes)
      : block(block), builder(OpBuilder::atBlockEnd(&block)), needs(findNeeds(block, symbols)) {
    fillBuckets(bucketBytes);
  }

  void run() {
    Operation *terminator = block.getTerminator();
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
      if (canWait(op) && llvm::any_of(op->getOperands(), [&](Value v) { return isHeld(v); })) {
        hold(op);
        continue;
      }
      releaseOperands(op);
      if (isCollective(op))
        addToPack(op);
      else
        moveToEnd(op);
    }
    releaseRest();
    moveToEnd(terminator);
    for (Pack &pack : packs)
      for (Operation *member : pack.members)
        member->erase();
  }

private:
  /// The last pack that `op` could travel in, or a new one if that is not `usable`.
  Pack &join(Operation *op, bool isBucket, function_ref<bool(Pack &)> usable) {
    auto reduce = dyn_cast<dist::AllReduceOp>(op);
    auto collective =
        reduce ? static_cast<dist::Collective>(reduce.getCombiner()) : dist::Collective::Gather;
    Type type = reduce ? reduce.getType().getElementType() : Type();
    auto last = llvm::find_if(llvm::reverse(packs), [&](const Pack &pack) {
      return pack.collective == collective && pack.elementType == type && pack.isBucket == isBucket;
    });
    Pack &pack = last != packs.rend() && usable(*last)
                     ? *last
                     : packs.emplace_back(Pack{collective, type, isBucket});
    pack.members.push_back(op);
    pack.bytes += bytesOf(op);
    packOf[op] = &pack;
    return pack;
  }

  static int64_t bytesOf(Operation *op) { return nn::byteSize(op->getResult(0).getType()); }

  void fillBuckets(int64_t limit) {
    for (Need need : {Need::EndOfBlock, Need::Metrics})
      for (Operation &op : block)
        if (isCollective(&op) && needs[&op] == need)
          join(&op, /*isBucket=*/true, [&](Pack &bucket) {
            return need == Need::Metrics || bucket.bytes + bytesOf(&op) <= limit;
          });
  }

  void addToPack(Operation *op) {
    hold(op);
    Pack *pack = packOf.lookup(op);
    if (!pack)
      join(op, /*isBucket=*/false, [](Pack &open) { return !open.start; });
    else if (++pack->ready == pack->members.size())
      start(*pack);
  }

  void start(Pack &pack) {
    SmallVector<Value> inputs;
    SmallVector<Type> types;
    SmallVector<Location> origins;
    for (Operation *member : pack.members) {
      inputs.push_back(member->getOperand(0));
      types.push_back(member->getResult(0).getType());
      origins.push_back(member->getLoc());
    }
    pack.start = builder.create<dist::StartOp>(launchLocation(origins.front(), origins), types,
                                               pack.collective, inputs, pack.isBucket);
    if (pack.isBucket)
      startedBuckets.push_back(&pack);
  }

  void wait(Pack &pack) {
    if (!pack.start)
      start(pack);
    auto wait = builder.create<dist::WaitOp>(pack.start.getLoc(), pack.start.getResultTypes(),
                                             pack.start.getResults());
    for (auto [member, result] : llvm::zip_equal(pack.members, wait.getResults())) {
      member->getResult(0).replaceAllUsesWith(result);
      held.erase(member);
    }
  }

  void hold(Operation *op) {
    held.insert(op);
    heldInOrder.push_back(op);
  }
  bool isHeld(Value value) const { return held.contains(value.getDefiningOp()); }
  void moveToEnd(Operation *op) { op->moveBefore(&block, block.end()); }

  void release(Operation *op) {
    if (isCollective(op))
      return wait(*packOf.at(op));
    releaseOperands(op);
    held.erase(op);
    moveToEnd(op);
  }

  void releaseOperands(Operation *op) {
    for (Value value : valuesReadBy(op))
      if (isHeld(value))
        release(value.getDefiningOp());
  }

  /// Each op follows the last bucket that it needs, and so runs while later ones are in flight.
  void releaseRest() {
    DenseMap<Operation *, size_t> bucketsNeeded;
    for (auto [index, bucket] : llvm::enumerate(startedBuckets))
      for (Operation *member : bucket->members)
        bucketsNeeded[member] = index + 1;
    for (Operation *op : heldInOrder)
      for (Value operand : op->getOperands())
        bucketsNeeded.insert_or_assign(
            op, std::max(bucketsNeeded.lookup(op), bucketsNeeded.lookup(operand.getDefiningOp())));
    llvm::stable_sort(heldInOrder, [&](Operation *a, Operation *b) {
      return bucketsNeeded.lookup(a) < bucketsNeeded.lookup(b);
    });
    for (Operation *op : heldInOrder)
      if (held.contains(op))
        release(op);
  }

  Block &block;
  OpBuilder builder;
  DenseMap<Operation *, Need> needs;
  std::deque<Pack> packs;
  DenseMap<Operation *, Pack *> packOf;
  SmallVector<Pack *> startedBuckets;
  DenseSet<Operation *> held;
  SmallVector<Operation *> heldInOrder;
};

struct BucketCollectives : impl::BucketCollectivesBase<BucketCollectives> {
  using BucketCollectivesBase::BucketCollectivesBase;

  void runOnOperation() override {
    SetVector<Block *> blocks;
    getOperation().walk([&](Operation *op) {
      if (isCollective(op))
        blocks.insert(op->getBlock());
    });
    SymbolTable symbols(getOperation());
    for (Block *block : blocks)
      Scheduler(*block, symbols, bucketBytes).run();
  }
};

} // namespace
} // namespace mlc
