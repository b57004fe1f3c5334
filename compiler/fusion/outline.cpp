#include "compiler/fusion/outline.h"

#include "compiler/fusion/locality.h"
#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace mlc {
namespace {

SmallVector<Value> inputsOf(const Group &group) {
  return llvm::to_vector(llvm::make_first_range(group.reads));
}

SmallVector<Value> resultsOf(const Group &group, function_ref<bool(Value)> isNeeded) {
  SmallVector<Value> results;
  for (Operation *op : group.ops)
    llvm::copy_if(op->getResults(), std::back_inserter(results), isNeeded);
  return results;
}

/// Clones the op behind `value`, after all that it needs and that is not yet mapped.
Value cloneExpression(Value value, OpBuilder &builder, IRMapping &mapping) {
  if (!mapping.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      cloneExpression(operand, builder, mapping);
    builder.clone(*value.getDefiningOp(), mapping);
  }
  return mapping.lookup(value);
}

template <typename Terminator>
void fillBody(Region &region, ArrayRef<Value> inputs, ArrayRef<Value> results) {
  Location location = results.front().getLoc();
  OpBuilder builder(location.getContext());
  builder.createBlock(&region);
  IRMapping mapping;
  for (Value input : inputs)
    mapping.map(input, region.addArgument(input.getType(), location));
  builder.create<Terminator>(location, llvm::map_to_vector(results, [&](Value result) {
                               return cloneExpression(result, builder, mapping);
                             }));
}

func::FuncOp declareKernel(ValueRange inputs, ValueRange results) {
  OpBuilder builder(results.front().getContext());
  auto kernel =
      builder.create<func::FuncOp>(results.front().getLoc(), "kernel",
                                   builder.getFunctionType(inputs.getTypes(), results.getTypes()));
  kernel.setPrivate();
  kernel->setAttr(exec::kKernel, builder.getUnitAttr());
  return kernel;
}

Outlined outlineLoops(const Group &group, const DenseSet<Value> &needed) {
  SmallVector<Value> inputs = inputsOf(group);
  auto results = resultsOf(group, [&](Value value) { return needed.contains(value); });
  if (results.empty())
    return {};
  func::FuncOp kernel = declareKernel(inputs, results);
  fillBody<func::ReturnOp>(kernel.getBody(), inputs, results);
  auto mark = UnitAttr::get(kernel.getContext());
  for (auto [index, read] : llvm::enumerate(group.reads))
    if (read.second)
      kernel.setArgAttr(index, exec::kAligned, mark);
  for (auto [index, result] : llvm::enumerate(results))
    if (!reduces(result.getDefiningOp()))
      kernel.setResultAttr(index, exec::kAligned, mark);
  return {kernel, results};
}

/// A stage may overwrite an argument that it is the last to read, unless other tiles still need it.
void markStages(const Outlined &outlined, const Group &group, ArrayRef<const Group *> emitted,
                const StoragePlan &storage) {
  func::FuncOp kernel = outlined.kernel;
  DenseMap<Value, Attribute> marks;
  DenseSet<Value> shared;
  for (auto [number, stage] : llvm::enumerate(llvm::make_pointee_range(emitted))) {
    Attribute mark = Builder(kernel).getI64IntegerAttr(static_cast<int64_t>(number));
    for (auto [value, aligned] : stage.reads)
      if (group.reads.contains(value))
        marks[value] = aligned ? mark : Attribute();
    for (Operation *root : stage.ops) {
      marks[root->getResult(0)] = reduces(root) ? Attribute() : mark;
      std::optional<SharedAxes> reads = sharedAxesOf(root, storage);
      for (auto [value, axes] : *reads)
        if (axes < group.tile.size())
          shared.insert(value);
    }
  }
  for (auto [index, read] : llvm::enumerate(group.reads))
    if (Attribute mark = marks[read.first]; mark && !shared.contains(read.first))
      kernel.setArgAttr(index, exec::kAligned, mark);
  for (auto [index, result] : llvm::enumerate(outlined.results))
    if (Attribute mark = marks[result])
      kernel.setResultAttr(index, exec::kAligned, mark);
}

Outlined outlineStages(const Group &group, const DenseSet<Value> &needed,
                       const StoragePlan &storage, int64_t localBytes) {
  DenseSet<Value> passedOn;
  for (const Group &stage : group.stages)
    for (Value value : inputsOf(stage))
      passedOn.insert(sourceOf(value, storage));
  auto results = resultsOf(group, [&](Value value) {
    if (needed.contains(value) || !passedOn.contains(value))
      return needed.contains(value);
    int64_t rows = nn::elementCount(nn::ShapeRef(nn::shapeOf(value)).take_front(group.tile.size()));
    int64_t bytes = nn::byteSize(value.getType()) / rows * nn::elementCount(group.tile);
    bool fits = bytes <= localBytes;
    localBytes -= fits ? bytes : 0;
    return !fits;
  });
  if (results.empty())
    return {};

  SmallVector<Value> inputs = inputsOf(group);
  func::FuncOp kernel = declareKernel(inputs, results);
  // A profile counts the kernel towards one layer.
  auto weight = [](Operation *root) {
    return std::pair(iterationsOf(root), isa<nn::EinsumOp>(root));
  };
  kernel->setLoc(std::ranges::max(group.ops, {}, weight)->getLoc());
  auto builder = OpBuilder::atBlockEnd(kernel.addEntryBlock());
  kernel->setAttr(exec::kTile, builder.getDenseI64ArrayAttr(group.tile));
  IRMapping mapping;
  mapping.map(inputs, kernel.getArguments());
  // All that is left to clone outside the stages are the reshapes between them.
  auto inKernel = [&](ArrayRef<Value> values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return cloneExpression(value, builder, mapping); });
  };
  SmallVector<const Group *> emitted;
  for (const Group &stage : group.stages) {
    auto own = resultsOf(
        stage, [&](Value value) { return needed.contains(value) || passedOn.contains(value); });
    if (own.empty())
      continue;
    emitted.push_back(&stage);
    auto op = builder.create<exec::StageOp>(own.front().getLoc(), ValueRange(own).getTypes(),
                                            inKernel(inputsOf(stage)));
    fillBody<exec::YieldOp>(op.getRegion(), inputsOf(stage), own);
    mapping.map(own, op.getResults());
  }
  builder.create<func::ReturnOp>(kernel.getLoc(), inKernel(results));
  Outlined outlined{kernel, results};
  markStages(outlined, group, emitted, storage);
  return outlined;
}

} // namespace

Outlined outline(const Group &group, const DenseSet<Value> &needed, const StoragePlan &storage,
                 int64_t localBytes) {
  return group.stages.empty() ? outlineLoops(group, needed)
                              : outlineStages(group, needed, storage, localBytes);
}

} // namespace mlc
