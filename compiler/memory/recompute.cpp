#include "compiler/memory/eviction.h"
#include "compiler/memory/limit.h"
#include "compiler/memory/places.h"
#include "compiler/passes.h"

#include <numeric>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_RECOMPUTE
#include "compiler/passes.h.inc"

namespace {

/// Looks for the largest budget of live bytes whose arena fits, since that repeats the least. Only
/// the real plan tells the arena: it has gaps, works in place, and holds the tensors inside loops.
class BudgetSearch {
public:
  BudgetSearch(func::FuncOp function, const FixedOffsets &fixed, const SymbolTable &symbols,
               int64_t room, int64_t arenaBytes)
      : flow(function, symbols), fixed(fixed), symbols(symbols), room(room), bestBytes(arenaBytes) {
  }

  /// The smallest form of the function if none fits; null if that is the function itself.
  OwningOpRef<func::FuncOp> run() {
    // These budgets do not depend on the limit, so the least that one search finds, any will.
    int64_t failing = replayWithin(flow, std::numeric_limits<int64_t>::max())->peakBytes;
    for (int misses = 0; misses < kMaxMisses && failing > 0;) {
      int64_t budget = failing * 7 / 8, before = bestBytes;
      if (fits(budget)) {
        refine(budget, failing);
        break;
      }
      misses = bestBytes < before ? 0 : misses + 1;
      failing = budget;
    }
    return std::move(best);
  }

private:
  static constexpr int kMaxMisses = 5, kBisections = 4;

  void refine(int64_t fitting, int64_t failing) {
    for (int round = 0; round < kBisections; ++round) {
      int64_t budget = std::midpoint(fitting, failing);
      (fits(budget) ? fitting : failing) = budget;
    }
  }

  bool fits(int64_t budget) {
    std::optional<Replay> replay = replayWithin(flow, budget);
    if (!replay)
      return false;
    OwningOpRef<func::FuncOp> candidate = flow.rewrite(replay->sequence);
    int64_t bytes = Places(*candidate, fixed, symbols).arenaBytes();
    if (bytes <= room || bytes < bestBytes) {
      best = std::move(candidate);
      bestBytes = bytes;
    }
    return bytes <= room;
  }

  Dataflow flow;
  const FixedOffsets &fixed;
  const SymbolTable &symbols;
  int64_t room;
  OwningOpRef<func::FuncOp> best;
  int64_t bestBytes;
};

struct Recompute : impl::RecomputeBase<Recompute> {
  using RecomputeBase::RecomputeBase;

  void runOnOperation() override {
    FixedOffsets fixed(getOperation(), alignment);
    SymbolTable symbols(getOperation());
    int64_t room = limit - fixed.stateBytes;
    getOperation()->setAttr(kArenaLimit, Builder(&getContext()).getI64IntegerAttr(room));
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      if (exec::isKernel(function))
        continue;
      int64_t bytes = Places(function, fixed, symbols).arenaBytes();
      if (bytes <= room)
        continue;
      if (auto smaller = BudgetSearch(function, fixed, symbols, room, bytes).run())
        function.getBody().takeBody(smaller->getBody());
    }
  }
};

} // namespace
} // namespace mlc
