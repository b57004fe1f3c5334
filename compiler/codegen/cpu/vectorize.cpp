// Upstream's vectorizer leaves accumulators, remainders and the order of a reduction to a chain of
// later rewrites. mlc promises that order, and compiles hundreds of kernels in seconds, so this
// pass writes the final loops at once: tiling.h chooses them and lanes.h fills them.
#include "compiler/codegen/cpu/streaming.h"
#include "compiler/codegen/cpu/tiling.h"
#include "compiler/codegen/cpu/totals.h"
#include "compiler/codegen/stages.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "runtime/abi/types.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_VECTORIZE
#include "compiler/passes.h.inc"

namespace {

class LoopEmitter {
public:
  LoopEmitter(nn::Builder &builder, const VectorKernel &kernel, const Tiling &tiling)
      : builder(builder), kernel(kernel), op(kernel.op), tiling(tiling),
        starts(tiling.loops.size()), lengths(tiling.loops.size()) {}

  void emitTasks(Value begin, Value end) {
    if (tiling.taskLoops == 0) {
      emitLoop(0, {});
      return;
    }
    auto tasks = builder.create<scf::ForOp>(begin, end, index(1));
    builder.setInsertionPointToStart(tasks.getBody());
    SmallVector<Value> tiles(tiling.taskLoops);
    Value rest = tasks.getInductionVar();
    for (size_t level = tiling.taskLoops - 1; level > 0; --level) {
      Value count = index(tiling.loops[level].tileCount());
      tiles[level] = builder.createOrFold<arith::RemUIOp>(rest, count);
      rest = builder.createOrFold<arith::DivUIOp>(rest, count);
    }
    tiles[0] = rest;
    emitTask(0, tiles);
  }

private:
  /// For each vector of a tile, and in it for each reduced result, what has been reduced so far.
  using Accumulators = SmallVector<Value>;

  Value index(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }

  void emitTask(size_t level, ArrayRef<Value> tiles) {
    if (level == tiles.size()) {
      emitLoop(level, {});
      return;
    }
    const Loop &loop = tiling.loops[level];
    starts[level] = builder.createOrFold<arith::MulIOp>(tiles[level], index(loop.tile));
    lengths[level] = std::min(loop.tile, loop.extent);
    if (loop.extent % lengths[level] == 0) {
      emitTask(level + 1, tiles);
      return;
    }
    Value isFull = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, tiles[level],
                                                 index(loop.extent / loop.tile));
    auto branch = builder.create<scf::IfOp>(isFull, /*withElseRegion=*/true);
    builder.setInsertionPointToStart(branch.thenBlock());
    emitTask(level + 1, tiles);
    lengths[level] = loop.extent % loop.tile;
    builder.setInsertionPointToStart(branch.elseBlock());
    emitTask(level + 1, tiles);
  }

  /// Emits the loops from `level` inwards.
  Accumulators emitLoop(size_t level, Accumulators running) {
    bool isParallel = level < tiling.loops.size() && !tiling.loops[level].reduces;
    if (!isParallel && !reduced.empty() && running.empty()) {
      storeReductions(emitLoop(level, startReductions()));
      return {};
    }
    if (level == tiling.loops.size())
      return emitTile(std::move(running));

    const Loop &loop = tiling.loops[level];
    auto emitTileAt = [&](Value start, int64_t length, ValueRange carried) {
      starts[level] = start;
      lengths[level] = length;
      return emitLoop(level + 1, carried);
    };
    int64_t covered = loop.extent / loop.tile * loop.tile;
    if (covered == loop.tile) {
      running = emitTileAt(index(0), loop.tile, running);
    } else if (covered > 0) {
      auto full = builder.create<scf::ForOp>(index(0), index(covered), index(loop.tile), running);
      builder.setInsertionPointToStart(full.getBody());
      Accumulators next = emitTileAt(full.getInductionVar(), loop.tile, full.getRegionIterArgs());
      if (!next.empty())
        builder.create<scf::YieldOp>(next);
      builder.setInsertionPointAfter(full);
      running = full.getResults();
    }
    if (covered < loop.extent)
      running = emitTileAt(index(covered), loop.extent - covered, running);
    return running;
  }

  int64_t rowsInTile() const { return tiling.rowLoop ? lengths[*tiling.rowLoop] : 1; }

  /// A reducing vector loop keeps the accumulators of a full tile through its remainder.
  int64_t accumulatorsInRow() const {
    const Loop &loop = tiling.loops[tiling.vectorLoop];
    return llvm::divideCeilSigned(loop.reduces ? loop.tile : lengths[tiling.vectorLoop],
                                  tiling.lanes);
  }

  size_t slot(int64_t row, int64_t vector, size_t result) const {
    return (row * accumulatorsInRow() + vector) * reduced.size() + result;
  }

  LaneEmitter lanesAt(int64_t row, int64_t vector) {
    SmallVector<int64_t> offsets(tiling.loops.size());
    if (tiling.rowLoop)
      offsets[*tiling.rowLoop] = row;
    offsets[tiling.vectorLoop] = vector * tiling.lanes;
    int64_t active = std::min(tiling.lanes, lengths[tiling.vectorLoop] - vector * tiling.lanes);
    return {builder, kernel, starts, offsets, active};
  }

  Accumulators startReductions() {
    Accumulators identities, all;
    for (unsigned result : reduced)
      identities.push_back(kernel.identity(builder, result));
    for (int64_t count = rowsInTile() * accumulatorsInRow(); count > 0; --count)
      all.append(identities);
    return all;
  }

  /// A table is often far larger than the cache, and each row of it would be waited for in turn.
  void prefetchLookups() {
    constexpr int64_t kRowsAhead = 8;
    for (auto [extract, loop] : tiling.lookups) {
      Value ahead = builder.create<arith::AddIOp>(starts[loop], index(kRowsAhead));
      Value last = index(tiling.loops[loop].extent - 1);
      llvm::SaveAndRestore<Value> later(starts[loop], builder.create<arith::MinUIOp>(ahead, last));
      lanesAt(0, 0).prefetch(extract);
    }
  }

  Accumulators emitTile(Accumulators running) {
    prefetchLookups();
    std::deque<LaneEmitter> emitters;
    SmallVector<Value> elements;
    for (int64_t row = 0; row < rowsInTile(); ++row) {
      for (int64_t vector = 0; vector * tiling.lanes < lengths[tiling.vectorLoop]; ++vector) {
        LaneEmitter &lanes = emitters.emplace_back(lanesAt(row, vector));
        for (auto [i, result] : llvm::enumerate(reduced))
          lanes.setRunning(result, running[slot(row, vector, i)]);
        for (auto [i, result] : llvm::enumerate(reduced)) {
          Value &total = running[slot(row, vector, i)], next = lanes.compute(result);
          total = tiling.loops[tiling.vectorLoop].reduces ? lanes.blend(next, total) : next;
        }
        for (unsigned result : mapped)
          elements.push_back(lanes.compute(result));
      }
    }
    const Value *element = elements.begin();
    for (LaneEmitter &lanes : emitters)
      for (unsigned result : mapped)
        lanes.store(result, *element++);
    return running;
  }

  void storeReductions(const Accumulators &totals) {
    for (auto [i, result] : llvm::enumerate(reduced)) {
      if (!tiling.loops[tiling.vectorLoop].reduces) {
        for (int64_t row = 0; row < rowsInTile(); ++row)
          for (int64_t vector = 0; vector < accumulatorsInRow(); ++vector)
            lanesAt(row, vector).store(result, totals[slot(row, vector, i)]);
        continue;
      }
      vector::CombiningKind kind = *combinerOf(op, result);
      SmallVector<Value> rows;
      for (int64_t row = 0; row < rowsInTile(); ++row) {
        Value &total = rows.emplace_back(totals[slot(row, 0, i)]);
        for (int64_t vector = 1; vector < accumulatorsInRow(); ++vector)
          total = vector::makeArithReduction(builder, builder.getLoc(), kind, total,
                                             totals[slot(row, vector, i)]);
      }
      for (auto [row, total] : llvm::enumerate(reduceLanes(builder, kind, rows)))
        lanesAt(static_cast<int64_t>(row), 0).store(result, total);
    }
  }

  nn::Builder &builder;
  const VectorKernel &kernel;
  linalg::GenericOp op;
  const Tiling &tiling;
  ArrayRef<unsigned> reduced = kernel.reduced, mapped = kernel.mapped;
  /// For each loop, where its current tile starts and how long it is.
  SmallVector<Value> starts;
  SmallVector<int64_t> lengths;
};

/// Gives a kernel the type of its new body. Only aligned buffers may share memory with a result,
/// so loads from the others can leave the loops.
void takeBuffers(func::FuncOp kernel) {
  Builder builder(kernel);
  DictionaryAttr alone = builder.getDictionaryAttr({{"llvm.noalias", builder.getUnitAttr()}});
  SmallVector<DictionaryAttr> promises(kernel.front().getNumArguments());
  for (unsigned argument = 0; argument < kernel.getNumArguments(); ++argument)
    if (!kernel.getArgAttr(argument, exec::kAligned))
      promises[argument] = alone;
  kernel.setType(builder.getFunctionType(kernel.front().getArgumentTypes(), {}));
  kernel.setAllArgAttrs(promises);
  kernel.removeResAttrsAttr();
}

struct Vectorize : impl::VectorizeBase<Vectorize> {
  using VectorizeBase::VectorizeBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!exec::isKernel(function))
      return;
    if (!isLowered(function)) {
      function.emitOpError("should be a single linalg.generic");
      return signalPassFailure();
    }
    std::optional<Stages> stages;
    if (exec::hasStages(function))
      stages.emplace(function);

    Region tensors;
    tensors.takeBody(function.getBody());
    Block &body = function.getBody().emplaceBlock();
    auto builder = nn::Builder::atBlockEnd(function.getLoc(), &body);
    SmallVector<Value> buffers;
    for (ArrayRef<Type> types : {function.getArgumentTypes(), function.getResultTypes()})
      for (Type tensor : types)
        buffers.push_back(body.addArgument(flatBuffer(tensor), function.getLoc()));
    Value begin = body.addArgument(builder.getIndexType(), function.getLoc());
    Value end = body.addArgument(builder.getIndexType(), function.getLoc());
    builder.setInsertionPoint(builder.create<func::ReturnOp>());
    int64_t tasks = stages ? emitStages(builder, *stages, buffers, begin, end)
                           : emitNest(builder, {genericIn(tensors), buffers}, begin, end);

    function->removeAttr(exec::kTile);
    takeBuffers(function);
    function->setAttr(exec::kTasks, builder.getI64IntegerAttr(tasks));
  }

  /// Returns the number of tasks. Without a `begin` and an `end` there is just one.
  int64_t emitNest(nn::Builder &builder, const Nest &nest, Value begin = {}, Value end = {}) const {
    Tiling tiling = chooseTiling(nest.op, {lanes, registers});
    if (!begin) {
      tiling.taskLoops = 0;
      tiling.tasks = 1;
    }
    VectorKernel kernel(nest.op, tiling);
    kernel.bind(nest.buffers, nest.origin);
    OpBuilder::InsertionGuard after(builder);
    if (tiling.streams)
      emitStreaming(builder, kernel, tiling, begin, end);
    else
      LoopEmitter(builder, kernel, tiling).emitTasks(begin, end);
    return tiling.tasks;
  }

  /// Each tile is a task.
  int64_t emitStages(nn::Builder &builder, const Stages &stages, ValueRange buffers, Value begin,
                     Value end) const {
    auto tiles = builder.create<scf::ForOp>(begin, end, builder.create<arith::ConstantIndexOp>(1));
    builder.setInsertionPointToStart(tiles.getBody());
    auto allocate = [&](Type tensor) -> Value {
      return builder.create<memref::AllocaOp>(flatBuffer(tensor),
                                              builder.getI64IntegerAttr(abi::kAlignment));
    };
    stages.emitTile(builder, tiles.getInductionVar(), buffers, allocate,
                    [&](const Nest &stage) { emitNest(builder, stage); });
    // In the loop, the stack would grow with each tile.
    tiles.walk([&](memref::AllocaOp local) { local->moveBefore(tiles); });
    return stages.tileCount();
  }
};

} // namespace
} // namespace mlc
