#include "compiler/fusion/outline.h"
#include "compiler/lowering/windows.h"
#include "compiler/origins.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include <unordered_map>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_FUSE
#include "compiler/passes.h.inc"

namespace {

/// The module's kernels, no two of them equal.
class KernelTable {
public:
  explicit KernelTable(ModuleOp module) : symbols(module) {}

  /// Takes over `kernel`, and returns it or the equal one that was there before.
  func::FuncOp intern(func::FuncOp kernel) {
    llvm::hash_code hash = llvm::hash_combine(kernel.getFunctionType(), kernel.getArgAttrsAttr());
    kernel.front().walk([&](Operation *op) {
      hash = llvm::hash_combine(
          hash, OperationEquivalence::computeHash(op, OperationEquivalence::ignoreHashValue,
                                                  OperationEquivalence::ignoreHashValue,
                                                  OperationEquivalence::IgnoreLocations));
    });
    for (auto [key, other] : llvm::make_range(kernels.equal_range(hash))) {
      if (other.getArgAttrsAttr() == kernel.getArgAttrsAttr() &&
          other->getAttr(exec::kTile) == kernel->getAttr(exec::kTile) &&
          OperationEquivalence::isRegionEquivalentTo(&other.getBody(), &kernel.getBody(),
                                                     OperationEquivalence::IgnoreLocations)) {
        kernel.erase();
        return other;
      }
    }
    kernel.setName(describe(kernel) + std::to_string(kernels.size()));
    symbols.insert(kernel);
    kernels.emplace(hash, kernel);
    return kernel;
  }

private:
  /// The last few kinds of op in a kernel, so that IR and profiles can be read.
  static std::string describe(func::FuncOp kernel) {
    llvm::SmallSetVector<StringRef, 4> names;
    SmallVector<Operation *> ops;
    kernel.walk([&](Operation *op) {
      if (isa<nn::NNDialect>(op->getDialect()))
        ops.push_back(op);
    });
    for (Operation *op : llvm::reverse(ops))
      if (names.empty() || (names.size() < 3 && !isa<nn::FillOp, nn::BroadcastOp>(op)))
        names.insert(op->getName().stripDialect());
    std::string name = exec::hasStages(kernel) ? "stages_" : "";
    for (StringRef part : llvm::reverse(names))
      name += part.str() + "_";
    return name;
  }

  SymbolTable symbols;
  std::unordered_multimap<size_t, func::FuncOp> kernels;
};

/// What the groups take from each other. A reshape counts only if its own result does.
DenseSet<Value> neededValues(Block &block, ArrayRef<Group> groups, const StoragePlan &storage) {
  DenseSet<Value> needed;
  for (const Group &group : llvm::reverse(groups)) {
    Operation *first = group.ops.front();
    if (!isa<nn::ReshapeOp>(first) || storage.roleOf(first) != StoragePlan::Role::Opaque ||
        needed.contains(first->getResult(0)))
      needed.insert_range(llvm::make_first_range(group.reads));
  }
  // Positions cannot be found without the largest values.
  for (nn::MaxPoolOp pool : block.getOps<nn::MaxPoolOp>())
    if (needed.contains(pool.getPositions()))
      needed.insert(pool.getResult());
  return needed;
}

void fuseBlock(Block &block, const StoragePlan &storage, Worker worker, KernelTable &kernels) {
  std::vector<Group> groups = formGroups(formChains(block, storage, worker), storage);
  DenseSet<Value> needed = neededValues(block, groups, storage);
  auto fused = llvm::filter_to_vector(llvm::make_pointer_range(block), [&](Operation *op) {
    return storage.roleOf(op) != StoragePlan::Role::Opaque ||
           (isa<nn::ReshapeOp>(op) && !needed.contains(op->getResult(0)));
  });

  // Each group goes to the end in turn; the terminator's is the last.
  auto builder = OpBuilder::atBlockEnd(&block);
  SmallVector<std::pair<Value, Value>> replacements;
  for (const Group &group : groups) {
    if (storage.roleOf(group.ops.front()) == StoragePlan::Role::Opaque) {
      group.ops.front()->moveBefore(&block, block.end());
      continue;
    }
    auto [body, results] = outline(group, needed, storage, localBytesOf(worker));
    if (!body)
      continue;
    SmallVector<Location> origins;
    body.front().walk([&](Operation *op) { origins.push_back(op->getLoc()); });
    Location location = launchLocation(body.getLoc(), origins);
    func::FuncOp kernel = kernels.intern(body);
    auto launch =
        builder.create<exec::LaunchOp>(location, kernel.getResultTypes(), kernel.getName(),
                                       llvm::to_vector(llvm::make_first_range(group.reads)));
    for (auto [result, replacement] : llvm::zip_equal(results, launch.getResults()))
      replacements.emplace_back(result, replacement);
  }
  for (auto [result, replacement] : replacements)
    result.replaceAllUsesWith(replacement);
  for (Operation *op : llvm::reverse(fused))
    op->erase();
}

struct Fuse : impl::FuseBase<Fuse> {
  using FuseBase::FuseBase;

  void runOnOperation() override {
    Worker worker = gpu ? Worker::Block : Worker::Core;
    KernelTable kernels(getOperation());
    for (func::FuncOp function : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (exec::isKernel(function))
        continue;
      if (failed(checkLowered(function)))
        return signalPassFailure();
      StoragePlan storage(function);
      // Inner blocks first: only then does a loop use just the stored values from around it.
      SmallVector<Block *> blocks;
      function.walk([&](Block *block) { blocks.push_back(block); });
      for (Block *block : blocks)
        fuseBlock(*block, storage, worker, kernels);
    }
  }

  static LogicalResult checkLowered(func::FuncOp function) {
    WalkResult result = function.walk([](Operation *op) -> WalkResult {
      auto isStatic = [](Type type) { return cast<ShapedType>(type).hasStaticShape(); };
      if ((isa<nn::ConvOp, nn::ConvInputGradOp>(op) && !asDepthwise(op)) ||
          isa<nn::Composite, nn::GradientOp, nn::StopGradientOp, nn::RowsOp, nn::ConvFilterGradOp,
              nn::ScatterAddOp, nn::MergeRowsOp, nn::PutRowsOp, dist::AllReduceOp,
              dist::AllGatherOp>(op) ||
          !llvm::all_of(op->getResultTypes(), isStatic))
        return op->emitOpError("should have been lowered before fusion");
      return WalkResult::advance();
    });
    return failure(result.wasInterrupted());
  }
};

} // namespace
} // namespace mlc
