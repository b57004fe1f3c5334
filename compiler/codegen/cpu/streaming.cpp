#include "compiler/codegen/cpu/streaming.h"

#include "compiler/codegen/cpu/row_prefetcher.h"
#include "runtime/abi/types.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

using namespace mlir;

namespace mlc {
namespace {

/// Half of the smallest first-level cache.
constexpr int64_t kMaxTotalsBytes = 16 << 10;

class StreamEmitter {
public:
  StreamEmitter(nn::Builder &builder, const VectorKernel &kernel, const Tiling &tiling)
      : builder(builder), kernel(kernel), tiling(tiling), columns(tiling.loops[tiling.vectorLoop]),
        prefetcher(kernel, tiling), starts(tiling.loops.size()) {
    int64_t bytes = tiling.lanes * reducedWords(kernel.op) * 4;
    int64_t runs = llvm::divideCeilSigned(columns.tileCount() * bytes, kMaxTotalsBytes);
    longestRun = llvm::divideCeilSigned(columns.tileCount(), runs);
    for (unsigned result : reduced) {
      auto vector = VectorType::get(tiling.lanes, nn::elementTypeOf(kernel.op->getResult(result)));
      totals.push_back(builder.create<memref::AllocaOp>(
          MemRefType::get(longestRun, vector), builder.getI64IntegerAttr(abi::kAlignment)));
    }
  }

  void emitTasks(Value begin, Value end) {
    Value vectors = index(columns.tileCount());
    if (tiling.tasks == 1) {
      int64_t all = 1;
      for (const Loop &loop : ArrayRef(tiling.loops).take_front(tiling.vectorLoop + 1))
        all *= loop.tileCount();
      begin = index(0);
      end = index(all);
    }
    // A line is one iteration of the parallel loops around the vector loop.
    Value endLine =
        make<arith::DivUIOp>(make<arith::AddIOp>(end, index(columns.tileCount() - 1)), vectors);
    forEach(make<arith::DivUIOp>(begin, vectors), endLine, 1, [&](Value line) {
      Value before = make<arith::MulIOp>(line, vectors);
      for (size_t level : llvm::reverse(llvm::seq(tiling.vectorLoop))) {
        Value extent = index(tiling.loops[level].extent);
        starts[level] = make<arith::RemUIOp>(line, extent);
        line = make<arith::DivUIOp>(line, extent);
      }
      Value from = make<arith::MaxSIOp>(make<arith::SubIOp>(begin, before), index(0));
      Value to = make<arith::MinSIOp>(make<arith::SubIOp>(end, before), vectors);
      forEach(from, to, longestRun, [&](Value start) {
        runBegin = start;
        runEnd = make<arith::MinSIOp>(make<arith::AddIOp>(start, index(longestRun)), to);
        emitRun();
      });
    });
  }

private:
  Value index(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }
  template <typename Op>
  Value make(Value lhs, Value rhs) {
    return builder.createOrFold<Op>(lhs, rhs);
  }

  void forEach(Value from, Value to, int64_t step, function_ref<void(Value)> emitBody) {
    auto loop = builder.create<scf::ForOp>(from, to, index(step));
    OpBuilder::InsertionGuard after(builder);
    builder.setInsertionPointToStart(loop.getBody());
    emitBody(loop.getInductionVar());
  }

  /// Gives `emitBody` the place of each vector of the run in `totals`, and its active lanes.
  void forEachVector(function_ref<void(Value, int64_t)> emitBody) {
    auto emitAt = [&](Value vector, int64_t active) {
      starts[tiling.vectorLoop] = make<arith::MulIOp>(vector, index(tiling.lanes));
      emitBody(make<arith::SubIOp>(vector, runBegin), active);
    };
    Value full = index(columns.extent / tiling.lanes);
    forEach(runBegin, make<arith::MinSIOp>(runEnd, full), 1,
            [&](Value vector) { emitAt(vector, tiling.lanes); });
    if (columns.extent % tiling.lanes == 0)
      return;
    auto rest = builder.create<scf::IfOp>(
        builder.create<arith::CmpIOp>(arith::CmpIPredicate::sgt, runEnd, full),
        /*withElseRegion=*/false);
    OpBuilder::InsertionGuard after(builder);
    builder.setInsertionPointToStart(rest.thenBlock());
    emitAt(full, columns.extent % tiling.lanes);
  }

  LaneEmitter lanesAt(int64_t row, int64_t active) {
    SmallVector<int64_t> offsets(starts.size());
    offsets.back() = row;
    return {builder, kernel, starts, offsets, active};
  }

  void emitRun() {
    forEachVector([&](Value place, int64_t) {
      for (auto [result, total] : llvm::zip_equal(reduced, totals))
        builder.create<memref::StoreOp>(kernel.identity(builder, result), total, place);
    });
    emitLoops(0);
    forEachVector([&](Value place, int64_t active) {
      for (auto [result, total] : llvm::zip_equal(reduced, totals))
        lanesAt(0, active).store(result, builder.create<memref::LoadOp>(total, place));
    });
  }

  /// Emits the reducing loops, and within each outer loop that alternates a copy for either parity.
  void emitLoops(size_t level) {
    const Loop &loop = tiling.loops[level];
    if (level + 1 == tiling.loops.size())
      return emitRows();
    auto emitInner = [&](Value start) {
      llvm::SaveAndRestore own(starts[level], start);
      if (level == tiling.vectorLoop || !alternates(kernel.op, loop))
        return emitLoops(level + 1);
      Value even = make<arith::AndIOp>(start, index(-2));
      auto branch = builder.create<scf::IfOp>(
          builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, start, even),
          /*withElseRegion=*/true);
      OpBuilder::InsertionGuard after(builder);
      for (int64_t parity : {0, 1}) {
        builder.setInsertionPointToStart(parity ? branch.elseBlock() : branch.thenBlock());
        starts[level] = make<arith::AddIOp>(even, index(parity));
        emitLoops(level + 1);
      }
    };
    if (loop.reduces)
      forEach(index(0), index(loop.extent), 1, emitInner);
    else
      emitInner(starts[level]);
  }

  /// Emits the innermost reducing loop, and in it the vector loop.
  void emitRows() {
    const Loop &loop = tiling.loops.back();
    auto emitAt = [&](Value start, int64_t rows) {
      starts.back() = start;
      forEachVector([&](Value place, int64_t active) {
        prefetcher.emit(builder, starts, rows);
        emitTile(place, rows, active);
      });
    };
    int64_t covered = loop.extent / loop.tile * loop.tile;
    if (covered == loop.tile)
      emitAt(index(0), loop.tile);
    else
      forEach(index(0), index(covered), loop.tile, [&](Value start) { emitAt(start, loop.tile); });
    if (covered < loop.extent)
      emitAt(index(covered), loop.extent - covered);
  }

  void emitTile(Value place, int64_t rows, int64_t active) {
    auto running = llvm::map_to_vector(
        totals, [&](Value total) -> Value { return builder.create<memref::LoadOp>(total, place); });
    std::deque<LaneEmitter> emitters;
    SmallVector<Value> elements;
    for (int64_t row = 0; row < rows; ++row) {
      LaneEmitter &lanes = emitters.emplace_back(lanesAt(row, active));
      for (auto [result, vector] : llvm::zip_equal(reduced, running))
        lanes.setRunning(result, vector);
      for (auto [result, vector] : llvm::zip_equal(reduced, running))
        vector = lanes.compute(result);
      for (unsigned result : mapped)
        elements.push_back(lanes.compute(result));
    }
    for (auto [vector, total] : llvm::zip_equal(running, totals))
      builder.create<memref::StoreOp>(vector, total, place);
    const Value *element = elements.begin();
    for (LaneEmitter &lanes : emitters)
      for (unsigned result : mapped)
        lanes.store(result, *element++);
  }

  nn::Builder &builder;
  const VectorKernel &kernel;
  const Tiling &tiling;
  const Loop &columns;
  RowPrefetcher prefetcher;
  ArrayRef<unsigned> reduced = kernel.reduced, mapped = kernel.mapped;
  SmallVector<Value> totals; ///< For each reduced result, a vector for each of a run.
  /// A run is as many neighbouring vectors as are reduced together.
  int64_t longestRun = 0;
  Value runBegin, runEnd;
  SmallVector<Value> starts;
};

} // namespace

void emitStreaming(nn::Builder &builder, const VectorKernel &kernel, const Tiling &tiling,
                   Value begin, Value end) {
  StreamEmitter(builder, kernel, tiling).emitTasks(begin, end);
}

} // namespace mlc
