#include "compiler/fusion/groups.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include "mlir/IR/IRMapping.h"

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
    for (Operation &op : kernel.front())
      hash = llvm::hash_combine(
          hash, OperationEquivalence::computeHash(&op, OperationEquivalence::ignoreHashValue,
                                                  OperationEquivalence::ignoreHashValue,
                                                  OperationEquivalence::IgnoreLocations));
    for (auto [key, other] : llvm::make_range(kernels.equal_range(hash))) {
      if (other.getArgAttrsAttr() == kernel.getArgAttrsAttr() &&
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
    for (Operation &op : llvm::reverse(kernel.front().without_terminator()))
      if (names.empty() || (names.size() < 3 && !isa<nn::FillOp, nn::BroadcastOp>(op)))
        names.insert(op.getName().stripDialect());
    std::string name;
    for (StringRef part : llvm::reverse(names))
      name += part.str() + "_";
    return name;
  }

  SymbolTable symbols;
  std::unordered_multimap<size_t, func::FuncOp> kernels;
};

/// Clones the op behind `value`, after all that it needs and that is not yet mapped.
void cloneExpression(Value value, OpBuilder &builder, IRMapping &mapping) {
  if (mapping.contains(value))
    return;
  for (Value operand : value.getDefiningOp()->getOperands())
    cloneExpression(operand, builder, mapping);
  builder.clone(*value.getDefiningOp(), mapping);
}

func::FuncOp outline(const Group &group, ArrayRef<Value> results, Location location) {
  OpBuilder builder(location.getContext());
  auto inputs = llvm::to_vector(llvm::make_first_range(group.reads));
  auto kernel = builder.create<func::FuncOp>(
      location, "kernel",
      builder.getFunctionType(ValueRange(inputs).getTypes(), ValueRange(results).getTypes()));
  kernel.setPrivate();
  kernel->setAttr(exec::kKernel, builder.getUnitAttr());
  builder.setInsertionPointToStart(kernel.addEntryBlock());

  IRMapping mapping;
  mapping.map(inputs, kernel.getArguments());
  for (auto [index, read] : llvm::enumerate(group.reads))
    if (read.second)
      kernel.setArgAttr(index, exec::kAligned, builder.getUnitAttr());
  SmallVector<Value> returned;
  for (auto [index, result] : llvm::enumerate(results)) {
    cloneExpression(result, builder, mapping);
    returned.push_back(mapping.lookup(result));
    if (!reduces(result.getDefiningOp()))
      kernel.setResultAttr(index, exec::kAligned, builder.getUnitAttr());
  }
  builder.create<func::ReturnOp>(location, returned);
  return kernel;
}

void fuseBlock(Block &block, const StoragePlan &storage, KernelTable &kernels) {
  std::vector<Group> groups = formGroups(block, storage);
  auto fused = llvm::filter_to_vector(llvm::make_pointer_range(block), [&](Operation *op) {
    return storage.roleOf(op) != StoragePlan::Role::Opaque;
  });
  DenseSet<Value> read;
  for (const Group &group : groups)
    read.insert_range(llvm::make_first_range(group.reads));
  // Positions cannot be found without the largest values.
  for (nn::MaxPoolOp pool : block.getOps<nn::MaxPoolOp>())
    if (read.contains(pool.getPositions()))
      read.insert(pool.getResult());

  // Each group goes to the end in turn; the terminator's is the last.
  auto builder = OpBuilder::atBlockEnd(&block);
  SmallVector<std::pair<Value, Value>> replacements;
  for (const Group &group : groups) {
    if (storage.roleOf(group.ops.front()) == StoragePlan::Role::Opaque) {
      group.ops.front()->moveBefore(&block, block.end());
      continue;
    }
    SmallVector<Value> results;
    for (Operation *op : group.ops)
      llvm::copy_if(op->getResults(), std::back_inserter(results),
                    [&](Value result) { return read.contains(result); });
    if (results.empty())
      continue;
    Location location = results.front().getLoc();
    func::FuncOp kernel = kernels.intern(outline(group, results, location));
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
        fuseBlock(*block, storage, kernels);
    }
  }

  static LogicalResult checkLowered(func::FuncOp function) {
    WalkResult result = function.walk([](Operation *op) -> WalkResult {
      auto isStatic = [](Type type) { return cast<ShapedType>(type).hasStaticShape(); };
      if (isa<nn::Composite, nn::GradientOp, nn::StopGradientOp, nn::RowsOp, nn::ConvOp,
              nn::ConvInputGradOp, nn::ConvFilterGradOp, nn::ScatterAddOp, nn::MergeRowsOp,
              nn::PutRowsOp, dist::AllReduceOp, dist::AllGatherOp>(op) ||
          !llvm::all_of(op->getResultTypes(), isStatic))
        return op->emitOpError("should have been lowered before fusion");
      return WalkResult::advance();
    });
    return failure(result.wasInterrupted());
  }
};

} // namespace
} // namespace mlc
