#include "compiler/codegen/gpu/part.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

using namespace mlir;

namespace mlc {

Part::Part(const Nest &nest, ThreadLayout threads, nn::Builder &builder)
    : layout(std::move(threads)), builder(builder), kernel(nest.op, layout),
      starts(layout.loops.size()) {
  kernel.bind(nest.buffers, nest.origin);
}

void Part::emit(Value block, Value thread, Value shared) {
  Value member = remainder(divide(thread, layout.columns), layout.team);
  Value item = multiplyAdd(divide(thread, layout.columns * layout.team), layout.columns,
                           remainder(thread, layout.columns));
  item = multiplyAdd(block, layout.itemsInBlock(), item);
  Value isBusy = layout.items.total() % layout.itemsInBlock() == 0
                     ? builder.create<arith::ConstantIntOp>(1, 1)
                     : isBelow(item, layout.items.total());
  std::ranges::fill(starts, index(0));
  advanceLoops(layout.items, item);
  if (kernel.reduced.empty())
    return onlyIf(isBusy, [&] { emitTerms({}, index(0)); });

  // An idle thread still takes part in its block's shuffles and barrier.
  SmallVector<Value> totals = reducer().reduce(builder, emitShare(isBusy, member), thread, shared);
  onlyIf(builder.create<arith::AndIOp>(isBusy, isBelow(member, 1)), [&] {
    for (auto [result, total] : llvm::zip_equal(kernel.reduced, totals))
      lanes().store(result, total);
  });
}

Value Part::index(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }
Value Part::divide(Value x, int64_t by) {
  return builder.createOrFold<arith::DivUIOp>(x, index(by));
}
Value Part::remainder(Value x, int64_t by) {
  return builder.createOrFold<arith::RemUIOp>(x, index(by));
}
Value Part::multiplyAdd(Value x, int64_t factor, Value term) {
  return builder.createOrFold<arith::AddIOp>(builder.createOrFold<arith::MulIOp>(x, index(factor)),
                                             term);
}
Value Part::isBelow(Value x, int64_t limit) {
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, x, index(limit));
}

void Part::onlyIf(Value condition, function_ref<void()> emitBody) {
  auto branch = builder.create<scf::IfOp>(condition, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard after(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  emitBody();
}

void Part::advanceLoops(const Counter &counter, Value number) {
  for (const Digit &digit : counter.digits) {
    Value place = &digit == &counter.digits.back() ? number : remainder(number, digit.count);
    starts[digit.loop] = multiplyAdd(place, digit.step, starts[digit.loop]);
    number = divide(number, digit.count);
  }
}

LaneEmitter Part::lanes() {
  return {builder, kernel, starts, SmallVector<int64_t>(starts.size()), layout.lanes};
}

SmallVector<Value> Part::emitTerms(SmallVector<Value> running, Value first) {
  // In the last round, so many terms exist for every member. Where a later one does not, the first
  // is computed in its stead and dropped, so that no branch parts the loads.
  int64_t total = layout.terms.total(), rest = total % (layout.team * layout.termsAtOnce);
  int64_t certain = rest == 0 ? layout.termsAtOnce : std::max<int64_t>(rest / layout.team, 1);
  std::deque<LaneEmitter> emitters;
  SmallVector<Value> elements, exists(layout.termsAtOnce);
  for (int64_t term = 0; term < layout.termsAtOnce; ++term) {
    Value number = multiplyAdd(index(term), layout.team, first);
    if (term >= certain)
      exists[term] = isBelow(number, total);
    auto ifExists = [&](Value value, Value otherwise) -> Value {
      return exists[term] ? builder.create<arith::SelectOp>(exists[term], value, otherwise) : value;
    };
    llvm::SaveAndRestore atItem(starts);
    advanceLoops(layout.terms, ifExists(number, first));
    LaneEmitter &emitter = emitters.emplace_back(lanes());
    for (auto [result, vector] : llvm::zip_equal(kernel.reduced, running))
      emitter.setRunning(result, vector);
    for (auto [result, vector] : llvm::zip_equal(kernel.reduced, running))
      vector = ifExists(emitter.compute(result), vector);
    for (unsigned result : kernel.mapped)
      elements.push_back(emitter.compute(result));
  }
  const Value *element = elements.begin();
  for (size_t term = 0; term < emitters.size() && !kernel.mapped.empty(); ++term) {
    auto store = [&] {
      for (unsigned result : kernel.mapped)
        emitters[term].store(result, *element++);
    };
    exists[term] ? onlyIf(exists[term], store) : store();
  }
  return running;
}

ValueRange Part::emitShare(Value isBusy, Value member) {
  SmallVector<Value> identities = llvm::map_to_vector(
      kernel.reduced, [&](unsigned result) { return kernel.identity(builder, result); });
  auto branch = builder.create<scf::IfOp>(ValueRange(identities).getTypes(), isBusy,
                                          /*withElseRegion=*/true);
  OpBuilder::InsertionGuard after(builder);
  builder.setInsertionPointToStart(branch.elseBlock());
  builder.create<scf::YieldOp>(identities);
  builder.setInsertionPointToStart(branch.thenBlock());
  auto loop = builder.create<scf::ForOp>(member, index(layout.terms.total()),
                                         index(layout.team * layout.termsAtOnce), identities);
  builder.create<scf::YieldOp>(loop.getResults());

  builder.setInsertionPointToStart(loop.getBody());
  builder.create<scf::YieldOp>(
      emitTerms(ValueRange(loop.getRegionIterArgs()), loop.getInductionVar()));
  return branch.getResults();
}

} // namespace mlc
