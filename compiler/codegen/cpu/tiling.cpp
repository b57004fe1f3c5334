#include "compiler/codegen/cpu/tiling.h"

#include "dialects/exec/ops.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace mlc {

using linalg::GenericOp;

/// Vector operations below which waking other threads costs more than they save.
static constexpr int64_t kMinThreadedWork = 1 << 15;
/// Enough tasks to keep the threads of a large machine evenly busy.
static constexpr int64_t kEnoughTasks = 256;
/// Enough independent chains to hide the latency of an addition.
static constexpr int64_t kMaxVectorsInTile = 4;
static constexpr int64_t kMaxRowsInTile = 12;

/// So many neighbours share what lies under their windows, or the loads and stores of their totals.
static constexpr int64_t kNeighbours = 4;
/// Fewer terms, as in pooling, stay in cache in whatever order they are read.
static constexpr int64_t kMinStreamedTerms = 32;
/// And so do fewer elements.
static constexpr int64_t kMinStreamedElements = 1 << 12;

static int64_t lanesFor(const Loop &loop, const VectorUnit &unit) {
  return std::min(unit.lanes, static_cast<int64_t>(llvm::PowerOf2Ceil(loop.extent)));
}

/// The loop along which vectors cost least for each element: full, contiguous, and not summed
/// across.
static size_t chooseVectorLoop(GenericOp op, ArrayRef<Loop> loops, const VectorUnit &unit) {
  bool anyOrder = llvm::all_of(llvm::seq(op.getNumResults()), [&](unsigned index) {
    return !isReduced(op, index) || combinerOf(op, index);
  });
  auto costs = llvm::map_to_vector(loops, [&](const Loop &loop) {
    if (loop.reduces && !anyOrder)
      return std::numeric_limits<double>::infinity();
    int64_t lanes = lanesFor(loop, unit), perVector = bodyCost(op);
    for (Stride stride : accessStrides(op, loop))
      perVector += stride == 0 || stride == 1 ? 0 : 3 * lanes;
    int64_t total =
        perVector * llvm::divideCeilSigned(loop.extent, lanes) + (loop.reduces ? lanes : 0);
    return static_cast<double>(total) / static_cast<double>(loop.extent);
  });
  // Of equals, the innermost.
  return std::prev(std::min_element(costs.rbegin(), costs.rend()).base()) - costs.begin();
}

/// The longest parallel loop along which some vector that is loaded in every step stays the same.
static std::optional<size_t> chooseRowLoop(GenericOp op, const Tiling &tiling) {
  SmallVector<Stride> alongVector = accessStrides(op, tiling.loops[tiling.vectorLoop]);
  SmallVector<Stride> alongReduction = accessStrides(op, tiling.loops.back());
  std::optional<size_t> best;
  for (auto [index, loop] : llvm::enumerate(tiling.loops)) {
    if (loop.reduces || index == tiling.vectorLoop ||
        (best && loop.extent < tiling.loops[*best].extent))
      continue;
    for (auto [row, vector, reduction] :
         llvm::zip_equal(accessStrides(op, loop), alongVector, alongReduction))
      if (row == 0 && vector != 0 && reduction != 0)
        best = index;
  }
  return best;
}

/// At most `limit`; a divisor of `count` if there is a fair one, since a remainder doubles the
/// code.
static int64_t evenTile(int64_t count, int64_t limit) {
  for (int64_t tile = std::min(count, limit); 2 * tile > limit; --tile)
    if (count % tile == 0)
      return tile;
  return std::min(count, limit);
}

/// Whether some tensor is read at several places that all move along `loop`.
static bool slidesWindow(GenericOp op, const Loop &loop) {
  Strides strides(op, loop);
  DenseMap<Value, DenseSet<Value>> places;
  op.walk([&](tensor::ExtractOp extract) {
    for (Value index : extract.getIndices())
      if (strides.of(index) != 0)
        places[extract.getTensor()].insert(index);
  });
  return llvm::any_of(places, [](const auto &entry) { return entry.second.size() > 1; });
}

bool alternates(GenericOp op, const Loop &loop) {
  Strides strides(op, loop);
  return llvm::any_of(op.getBody()->getOps<arith::RemUIOp>(), [&](arith::RemUIOp rest) {
    return strides.of(rest.getLhs()) == 1 && getConstantIntValue(rest.getRhs()) == 2;
  });
}

static void unrollNeighbours(GenericOp op, const VectorUnit &unit, Loop &loop) {
  // A large body would spill more than its neighbours share.
  int64_t limit = bodyCost(op) > 8 * unit.registers ? kNeighbours / 2 : kNeighbours;
  loop.tile = alternates(op, loop) ? std::min(loop.extent, limit) : evenTile(loop.extent, limit);
}

/// Where the registers' tile would cover only a stripe of each row.
static bool shouldStream(GenericOp op, const Tiling &tiling) {
  const Loop &columns = tiling.loops[tiling.vectorLoop];
  int64_t terms = 1;
  for (const Loop &loop : tiling.loops)
    terms *= loop.reduces ? loop.extent : 1;
  return !columns.reduces && !tiling.rowLoop && columns.tileCount() > 1 &&
         terms >= kMinStreamedTerms &&
         (terms * columns.extent > kMinStreamedElements || slidesWindow(op, tiling.loops.back())) &&
         llvm::all_of(accessStrides(op, columns),
                      [](Stride stride) { return stride == 0 || stride == 1; });
}

static void chooseTiles(GenericOp op, const VectorUnit &unit, Tiling &tiling) {
  Loop &vectorLoop = tiling.loops[tiling.vectorLoop];
  vectorLoop.tile = tiling.lanes;
  if (!tiling.loops.back().reduces) {
    if (tiling.vectorLoop > 0 && slidesWindow(op, tiling.loops[tiling.vectorLoop - 1])) {
      tiling.rowLoop = tiling.vectorLoop - 1;
      unrollNeighbours(op, unit, tiling.loops[*tiling.rowLoop]);
    }
    return;
  }
  // A quarter of the registers is left for the operands.
  int64_t accumulators = std::max<int64_t>(1, unit.registers * 3 / 4 / reducedWords(op));

  tiling.rowLoop = chooseRowLoop(op, tiling);
  int64_t limit = std::min(accumulators, kMaxVectorsInTile);
  if (tiling.rowLoop)
    limit = vectorLoop.reduces ? 1 : std::max<int64_t>(1, accumulators / 6);
  else if (bodyCost(op) > 32)
    limit = 1;
  int64_t vectors = evenTile(llvm::divideCeilSigned(vectorLoop.extent, tiling.lanes), limit);
  vectorLoop.tile *= vectors;
  if (tiling.rowLoop) {
    Loop &rows = tiling.loops[*tiling.rowLoop];
    rows.tile = evenTile(rows.extent, std::min(kMaxRowsInTile, accumulators / vectors));
  }
  tiling.streams = shouldStream(op, tiling);
  if (tiling.streams) {
    vectorLoop.tile = tiling.lanes;
    unrollNeighbours(op, unit, tiling.loops.back());
  }
}

static void chooseTasks(GenericOp op, Tiling &tiling) {
  // Where rows share their loads, little is left of an iteration but its multiplication.
  int64_t work = tiling.rowLoop && tiling.loops.back().reduces ? 1 : bodyCost(op);
  for (auto [index, loop] : llvm::enumerate(tiling.loops))
    work *= llvm::divideCeilSigned(loop.extent, index == tiling.vectorLoop ? tiling.lanes : 1);
  if (work < kMinThreadedWork)
    return;
  for (const Loop &loop : tiling.loops) {
    // Finding a task's place takes divisions, which a single vector does not repay.
    bool isSingleVector = &loop == &tiling.loops.back() && tiling.tasks >= 8;
    if (loop.reduces || (tiling.tasks >= kEnoughTasks && !tiling.streams) || isSingleVector)
      break;
    tiling.tasks *= loop.tileCount();
    ++tiling.taskLoops;
  }
}

static void findLookups(GenericOp op, Tiling &tiling) {
  op.walk([&](tensor::ExtractOp extract) {
    auto strideAlong = [&](size_t loop) {
      return Strides(op, tiling.loops[loop]).ofAddress(extract);
    };
    if (!extract.getIndices().front().getDefiningOp<arith::IndexCastOp>() ||
        strideAlong(tiling.vectorLoop) != 1)
      return;
    for (size_t loop : llvm::reverse(llvm::seq(tiling.vectorLoop))) {
      if (!strideAlong(loop) && tiling.loops[loop].tile == 1) {
        tiling.lookups.emplace_back(extract, loop);
        return;
      }
    }
  });
}

/// Philox and polynomials are long chains, of which a processor overlaps too few by itself. A
/// vector of two registers makes LLVM write two side by side.
static int64_t interleaving(GenericOp op, const Loop &loop, const VectorUnit &unit) {
  Strides strides(op, loop);
  bool hasChain = llvm::any_of(op.getBody()->without_terminator(), [&](Operation &inner) {
    return isa<exec::RandomWordOp, math::ErfOp, math::ExpOp, math::TanhOp>(inner) &&
           strides.of(inner.getResult(0)) != 0;
  });
  // A short loop would leave too much of its last vector empty.
  bool fills = loop.extent % (2 * unit.lanes) == 0 || loop.extent >= 16 * unit.lanes;
  return hasChain && fills ? 2 : 1;
}

Tiling chooseTiling(GenericOp op, const VectorUnit &unit) {
  Tiling tiling;
  SmallVector<Loop> loops = collapseLoops(op);
  // An order-bound reduction into one element still needs a loop to put its single lane on.
  if (llvm::all_of(loops, std::mem_fn(&Loop::reduces)))
    loops.push_back({.strides = SmallVector<int64_t>(op->getNumOperands())});
  size_t vectorLoop = chooseVectorLoop(op, loops, unit);
  for (bool reducing : {false, true}) {
    for (auto [index, loop] : llvm::enumerate(loops))
      if (loop.reduces == reducing && index != vectorLoop)
        tiling.loops.push_back(loop);
    if (loops[vectorLoop].reduces == reducing) {
      tiling.vectorLoop = tiling.loops.size();
      tiling.loops.push_back(loops[vectorLoop]);
    }
  }
  int64_t ways = interleaving(op, loops[vectorLoop], unit);
  VectorUnit wider{unit.lanes * ways, unit.registers / ways};
  tiling.lanes = lanesFor(loops[vectorLoop], wider);
  chooseTiles(op, wider, tiling);
  chooseTasks(op, tiling);
  findLookups(op, tiling);
  return tiling;
}

} // namespace mlc
