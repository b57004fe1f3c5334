#include "compiler/codegen/stages.h"

#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace mlc {
namespace {

struct Memory {
  Value buffer;
  bool holdsOneTile = false;
};

/// `total + index * stride`, where null is 0.
Value advance(nn::Builder &builder, Value total, Value index, int64_t stride) {
  if (!index)
    return total;
  Value term =
      builder.createOrFold<arith::MulIOp>(index, builder.create<arith::ConstantIndexOp>(stride));
  return total ? builder.createOrFold<arith::AddIOp>(total, term) : term;
}

/// The stage for the tile that has these `starts` and `lengths` along the axes of its results.
Nest placeStage(nn::Builder &builder, exec::StageOp stage, const DenseMap<Value, Memory> &memory,
                ArrayRef<Value> starts, ArrayRef<int64_t> lengths) {
  Nest nest{genericIn(stage.getRegion())};
  SmallVector<int64_t> extents = nest.op.getStaticLoopRanges();
  AffineMap axes = nest.op.getMatchingIndexingMap(nest.op.getDpsInitOperand(0));
  for (auto [axis, start, length] : llvm::enumerate(starts, lengths)) {
    extents[axes.getDimPosition(axis)] = length;
    nest.origin.loops[axes.getDimPosition(axis)] = start;
  }
  nest.op->setAttr(exec::kTile, builder.getDenseI64ArrayAttr(extents));

  SmallVector<Value> inner(stage.getRegion().getArguments()), outer(stage.getInputs());
  llvm::append_range(inner, nest.op.getDpsInits());
  llvm::append_range(outer, stage.getResults());
  for (auto [tensor, value] : llvm::zip_equal(inner, outer)) {
    nest.buffers.push_back(memory.at(value).buffer);
    nn::Shape shape = nn::shapeOf(tensor), own = nn::shapeOf(stage.getResult(0));
    bool hasRows = shape.size() >= starts.size() &&
                   std::equal(own.begin(), own.begin() + starts.size(), shape.begin());
    if (bool isLocal = memory.at(value).holdsOneTile; isLocal || hasRows) {
      Value &first = (isLocal ? nest.origin.firstElements : nest.origin.ownElements)[tensor];
      for (auto [start, stride] : llvm::zip(starts, computeStrides(shape)))
        first = advance(builder, first, start, stride);
    }
  }
  for (OpOperand &operand : nest.op->getOpOperands()) {
    if (nest.origin.firstElements.contains(operand.get()))
      continue;
    Value &first = nest.origin.operands[operand.getOperandNumber()];
    for (auto [index, stride] :
         llvm::zip_equal(nest.op.getMatchingIndexingMap(&operand).getResults(),
                         computeStrides(nest.op.getShape(&operand))))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        first = advance(builder, first, nest.origin.loops.lookup(loop.getPosition()), stride);
  }
  return nest;
}

} // namespace

bool isLowered(func::FuncOp kernel) {
  auto isOneNest = [](Region &body) {
    return llvm::hasSingleElement(body.getOps<linalg::GenericOp>());
  };
  if (!exec::hasStages(kernel))
    return isOneNest(kernel.getBody());
  auto stages = kernel.getOps<exec::StageOp>();
  return !stages.empty() &&
         llvm::all_of(stages, [&](exec::StageOp stage) { return isOneNest(stage.getRegion()); });
}

Stages::Stages(func::FuncOp kernel)
    : body(kernel.front()),
      tile(kernel->getAttrOfType<DenseI64ArrayAttr>(exec::kTile).asArrayRef()),
      rows(nn::shapeOf((*body.getOps<exec::StageOp>().begin()).getResult(0))) {
  rows.truncate(tile.size());
}

int64_t Stages::tileCount() const {
  int64_t count = 1;
  for (auto [length, inTile] : llvm::zip_equal(rows, tile))
    count *= llvm::divideCeilSigned(length, inTile);
  return count;
}

void Stages::emitTile(nn::Builder &builder, Value number, ValueRange buffers,
                      function_ref<Value(Type)> allocate,
                      function_ref<void(const Nest &)> emitStage) const {
  SmallVector<Value> outside(body.getArguments());
  llvm::append_range(outside, body.getTerminator()->getOperands());
  DenseMap<Value, Memory> memory;
  for (auto [value, buffer] : llvm::zip_equal(outside, buffers))
    memory[value] = {buffer};
  for (Operation &op : body) {
    for (Value value : op.getResults()) {
      if (auto reshape = dyn_cast<nn::ReshapeOp>(op)) {
        memory.insert({value, memory.lookup(reshape.getInput())});
      } else if (!memory.contains(value)) {
        nn::Shape shape = nn::shapeOf(value);
        llvm::copy(tile, shape.begin());
        memory[value] = {allocate(nn::tensorType(shape, nn::elementTypeOf(value))), true};
      }
    }
  }

  auto index = [&](int64_t value) { return builder.create<arith::ConstantIndexOp>(value); };
  SmallVector<Value> starts(tile.size());
  for (size_t axis : llvm::reverse(llvm::seq(tile.size()))) {
    if (tile[axis] == rows[axis])
      continue;
    Value count = index(llvm::divideCeilSigned(rows[axis], tile[axis]));
    starts[axis] =
        advance(builder, {}, builder.createOrFold<arith::RemUIOp>(number, count), tile[axis]);
    number = builder.createOrFold<arith::DivUIOp>(number, count);
  }

  // The last tile along an axis may be shorter, and then has code of its own.
  nn::Shape lengths = tile;
  auto emitFrom = [&](auto &self, size_t axis) -> void {
    if (axis == tile.size()) {
      for (exec::StageOp stage : body.getOps<exec::StageOp>())
        emitStage(placeStage(builder, stage, memory, starts, lengths));
      return;
    }
    int64_t rest = rows[axis] % tile[axis];
    if (rest == 0)
      return self(self, axis + 1);
    auto branch = builder.create<scf::IfOp>(builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                                                          starts[axis],
                                                                          index(rows[axis] - rest)),
                                            /*withElseRegion=*/true);
    OpBuilder::InsertionGuard after(builder);
    for (auto [block, length] :
         {std::pair(branch.thenBlock(), tile[axis]), std::pair(branch.elseBlock(), rest)}) {
      builder.setInsertionPointToStart(block);
      lengths[axis] = length;
      self(self, axis + 1);
    }
  };
  emitFrom(emitFrom, 0);
}

} // namespace mlc
