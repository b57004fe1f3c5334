#include "compiler/codegen/gpu/team.h"

#include "runtime/abi/types.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace mlc {
namespace {

constexpr int64_t kWarpsInBlock = abi::kGpuBlockThreads / kWarpThreads;

/// Shuffles move 32 bits, so that is what threads exchange.
int64_t wordsIn(Type scalar) { return scalar.getIntOrFloatBitWidth() / 32; }

SmallVector<Value> toWords(nn::Builder &builder, ArrayRef<Totals> elements) {
  SmallVector<Value> words;
  for (const Totals &totals : elements) {
    for (Value scalar : totals) {
      int64_t count = wordsIn(scalar.getType());
      Value bits = builder.create<vector::BitCastOp>(
          VectorType::get(count, builder.getI32Type()),
          builder.create<vector::BroadcastOp>(VectorType::get(1, scalar.getType()), scalar));
      for (int64_t word = 0; word < count; ++word)
        words.push_back(builder.create<vector::ExtractOp>(bits, word));
    }
  }
  return words;
}

/// Takes a scalar of `type` off the front of `words`.
Value takeScalar(nn::Builder &builder, Type type, ValueRange &words) {
  int64_t count = wordsIn(type);
  Value bits = builder.create<vector::FromElementsOp>(VectorType::get(count, builder.getI32Type()),
                                                      words.take_front(count));
  words = words.drop_front(count);
  return builder.create<vector::ExtractOp>(
      builder.create<vector::BitCastOp>(VectorType::get(1, type), bits), 0);
}

/// Gives the scalars of `elements` the values in `words`.
Elements fromWords(nn::Builder &builder, Elements elements, ValueRange words) {
  for (Totals &totals : elements)
    for (Value &scalar : totals)
      scalar = takeScalar(builder, scalar.getType(), words);
  return elements;
}

/// The words of the thread whose number differs in the bit `distance`.
SmallVector<Value> exchange(nn::Builder &builder, const Elements &elements, int64_t distance) {
  return llvm::map_to_vector(toWords(builder, elements), [&](Value word) -> Value {
    return builder.create<gpu::ShuffleOp>(word, distance, kWarpThreads, gpu::ShuffleMode::XOR)
        .getShuffleResult();
  });
}

/// Keeps the first half of `elements` or, where `thread` has the bit `distance`, the second.
/// Returns the other half.
Elements giveAwayHalf(nn::Builder &builder, Elements &elements, Value thread, int64_t distance) {
  Value bit = builder.create<arith::ConstantIndexOp>(distance);
  Value isSecond = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                 builder.create<arith::AndIOp>(thread, bit), bit);
  Elements others(ArrayRef(elements).take_back(elements.size() / 2));
  elements.truncate(others.size());
  for (auto [kept, given] : llvm::zip_equal(elements, others)) {
    for (auto [first, second] : llvm::zip_equal(kept, given)) {
      Value keeps = builder.create<arith::SelectOp>(isSecond, second, first);
      second = builder.create<arith::SelectOp>(isSecond, first, second);
      first = keeps;
    }
  }
  return others;
}

/// For max pooling, whose totals are the largest value and perhaps its position. A NaN counts as
/// largest, and of equals the first wins.
Totals firstLargest(nn::Builder &builder, const Totals &mine, const Totals &other) {
  if (mine.size() == 1)
    return {builder.create<arith::MaximumFOp>(mine.front(), other.front())};
  size_t value = mine.front().getType().isF32() ? 0 : 1, position = 1 - value;
  auto beats = [&](Value lhs, Value rhs) -> Value {
    return builder.create<arith::AndIOp>(
        builder.create<arith::CmpFOp>(arith::CmpFPredicate::UGT, lhs, rhs),
        builder.create<arith::CmpFOp>(arith::CmpFPredicate::ORD, rhs, rhs));
  };
  Value isLater =
      builder.create<arith::CmpIOp>(arith::CmpIPredicate::sgt, other[position], mine[position]);
  Value keepsMine = builder.create<arith::OrIOp>(beats(mine[value], other[value]), isLater);
  Value otherWins = beats(other[value], mine[value]);
  Totals winner;
  for (auto [x, y] : llvm::zip_equal(mine, other))
    winner.push_back(builder.create<arith::SelectOp>(
        otherWins, y, builder.create<arith::SelectOp>(keepsMine, x, y)));
  return winner;
}

} // namespace

TeamReducer::TeamReducer(linalg::GenericOp op, ArrayRef<unsigned> results,
                         const ThreadLayout &layout)
    : op(op), results(results), layout(layout) {}

int64_t TeamReducer::sharedWords() const {
  if (warpsInTeam() <= 1)
    return 0;
  int64_t words = 0;
  for (unsigned result : results)
    words += wordsIn(nn::elementTypeOf(op->getResult(result)));
  return words * (lanesAreTerms() ? 1 : layout.lanes) * kWarpsInBlock * layout.columns;
}

Totals TeamReducer::combine(nn::Builder &builder, const Totals &mine, const Totals &other) const {
  if (!combinerOf(op, results.front()))
    return firstLargest(builder, mine, other);
  Totals totals;
  for (auto [result, x, y] : llvm::zip_equal(results, mine, other))
    totals.push_back(
        vector::makeArithReduction(builder, builder.getLoc(), *combinerOf(op, result), x, y));
  return totals;
}

void TeamReducer::combineWith(nn::Builder &builder, Elements &elements,
                              ValueRange otherWords) const {
  Elements others = fromWords(builder, elements, otherWords);
  for (auto [mine, other] : llvm::zip_equal(elements, others))
    mine = combine(builder, mine, other);
}

void TeamReducer::reduceAcrossWarps(nn::Builder &builder, Elements &elements, int64_t columns,
                                    Value thread, Value shared) const {
  auto index = [&](int64_t value) -> Value {
    return builder.create<arith::ConstantIndexOp>(value);
  };
  Value inWarp = builder.create<arith::RemUIOp>(thread, index(kWarpThreads));
  Value warp = builder.create<arith::DivUIOp>(thread, index(kWarpThreads));
  // Shared memory is [word, warp, column].
  Value own =
      builder.create<arith::AddIOp>(builder.create<arith::MulIOp>(warp, index(columns)), inWarp);
  auto slot = [&](int64_t word, int64_t warpsOn) -> Value {
    return builder.create<arith::AddIOp>(own, index((word * kWarpsInBlock + warpsOn) * columns));
  };
  auto isColumn = [&](Value position) -> Value {
    return builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, position, index(columns));
  };

  SmallVector<Value> words = toWords(builder, elements);
  auto publish = builder.create<scf::IfOp>(isColumn(inWarp), /*withElseRegion=*/false);
  builder.setInsertionPointToStart(publish.thenBlock());
  for (auto [number, word] : llvm::enumerate(words))
    builder.create<memref::StoreOp>(word, shared, slot(number, 0));
  builder.setInsertionPointAfter(publish);
  builder.create<gpu::BarrierOp>();

  Value inGroup = builder.create<arith::RemUIOp>(thread, index(layout.team * layout.columns));
  auto collect = builder.create<scf::IfOp>(ValueRange(words).getTypes(), isColumn(inGroup),
                                           /*withElseRegion=*/true);
  builder.setInsertionPointToStart(collect.elseBlock());
  builder.create<scf::YieldOp>(words);
  builder.setInsertionPointToStart(collect.thenBlock());
  for (int64_t warpsOn = 1; warpsOn < warpsInTeam(); ++warpsOn) {
    for (auto [number, word] : llvm::enumerate(words))
      word = builder.create<memref::LoadOp>(shared, slot(number, warpsOn));
    combineWith(builder, elements, words);
  }
  builder.create<scf::YieldOp>(toWords(builder, elements));
  builder.setInsertionPointAfter(collect);
  elements = fromWords(builder, elements, collect.getResults());
}

SmallVector<Value> TeamReducer::reduce(nn::Builder &builder, ValueRange vectors, Value thread,
                                       Value shared) const {
  if (layout.team == 1 && !lanesAreTerms())
    return vectors;
  Elements elements(layout.lanes);
  for (auto [lane, totals] : llvm::enumerate(elements))
    for (Value vector : vectors)
      totals.push_back(builder.create<vector::ExtractOp>(vector, static_cast<int64_t>(lane)));
  while (lanesAreTerms() && elements.size() > 1) {
    Totals last = elements.pop_back_val();
    elements.front() = combine(builder, elements.front(), last);
  }

  // While it has several elements, a thread hands half of them to its partner. So each round has
  // half as much to exchange, and twice as many threads hold different totals.
  int64_t span = std::min(kWarpThreads, layout.team * layout.columns), holders = layout.columns;
  for (int64_t distance = layout.columns; distance < span; distance *= 2) {
    Elements sent = elements;
    if (elements.size() > 1) {
      sent = giveAwayHalf(builder, elements, thread, distance);
      holders *= 2;
    }
    combineWith(builder, elements, exchange(builder, sent, distance));
  }
  if (warpsInTeam() > 1)
    reduceAcrossWarps(builder, elements, holders, thread, shared);
  for (int64_t distance = holders / 2; distance >= layout.columns; distance /= 2) {
    SmallVector<Value> words = exchange(builder, elements, distance);
    elements.append(fromWords(builder, elements, words));
  }

  if (lanesAreTerms())
    return llvm::to_vector(elements.front());
  SmallVector<Value> reduced;
  for (auto [result, vector] : llvm::enumerate(vectors)) {
    auto lanes =
        llvm::map_to_vector(elements, [&](const Totals &totals) { return totals[result]; });
    reduced.push_back(builder.create<vector::FromElementsOp>(vector.getType(), lanes));
  }
  return reduced;
}

} // namespace mlc
