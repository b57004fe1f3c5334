#include "compiler/codegen/random.h"

#include "dialects/exec/ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace mlc {
namespace {

constexpr int kRounds = 10;
constexpr uint64_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr uint64_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};

using Words = std::array<Value, kPhiloxWords>;

/// Unsigned arithmetic, on scalars or vectors alike.
struct Bits {
  static Type withWidth(Value like, unsigned width) {
    Type element = IntegerType::get(like.getContext(), width);
    auto vector = dyn_cast<VectorType>(like.getType());
    return vector ? vector.clone(element) : element;
  }

  /// Lane i of a vector gets `lane(i)`.
  Value constant(Type type, function_ref<uint64_t(int64_t)> lane) const {
    auto vector = dyn_cast<VectorType>(type);
    SmallVector<APInt> lanes;
    for (int64_t index = 0; index < (vector ? vector.getNumElements() : 1); ++index)
      lanes.push_back(
          APInt(64, lane(index)).trunc(getElementTypeOrSelf(type).getIntOrFloatBitWidth()));
    if (vector)
      return builder.create<arith::ConstantOp>(DenseElementsAttr::get(vector, lanes));
    return builder.create<arith::ConstantOp>(IntegerAttr::get(type, lanes.front()));
  }
  Value number(Value like, uint64_t value) const {
    return constant(like.getType(), [&](int64_t) { return value; });
  }

  template <typename Op>
  Value apply(Value lhs, Value rhs) const {
    return builder.create<Op>(lhs, rhs);
  }
  template <typename Op>
  Value apply(Value lhs, uint64_t rhs) const {
    return builder.create<Op>(lhs, number(lhs, rhs));
  }

  Value low(Value x) const { return builder.create<arith::TruncIOp>(withWidth(x, 32), x); }
  Value high(Value x) const { return low(apply<arith::ShRUIOp>(x, 32)); }
  Value widen(Value x) const { return builder.create<arith::ExtUIOp>(withWidth(x, 64), x); }
  Value mix(Value a, Value b, Value c) const {
    return apply<arith::XOrIOp>(a, apply<arith::XOrIOp>(b, c));
  }

  nn::Builder &builder;
};

Words philox(const Bits &bits, Value key, Value counter) {
  Value zero = bits.number(bits.low(key), 0);
  Words c = {bits.low(counter), bits.high(counter), zero, zero};
  for (uint64_t round = 0; round < kRounds; ++round) {
    Value first = bits.apply<arith::MulIOp>(bits.widen(c[0]), kMultipliers[0]);
    Value second = bits.apply<arith::MulIOp>(bits.widen(c[2]), kMultipliers[1]);
    Value k0 = bits.apply<arith::AddIOp>(bits.low(key), round * kKeySteps[0]);
    Value k1 = bits.apply<arith::AddIOp>(bits.high(key), round * kKeySteps[1]);
    c = {bits.mix(bits.high(second), c[1], k0), bits.low(second),
         bits.mix(bits.high(first), c[3], k1), bits.low(first)};
  }
  return c;
}

/// Each four lanes are the state of one run. A round's two products are then one instruction of
/// x86, which multiplies the even lanes into pairs of lanes, and its permutation reverses the four.
Value philoxInLanes(const Bits &bits, Value key, Value firstRun, int64_t count) {
  nn::Builder &builder = bits.builder;
  auto words = VectorType::get(count, builder.getI32Type());
  auto pairs = VectorType::get(count / 2, builder.getI64Type());
  auto as = [&](VectorType type, Value x) -> Value {
    return builder.create<vector::BitCastOp>(type, x);
  };
  auto alternate = [&](Value even, Value odd) -> Value {
    SmallVector<Value> lanes;
    for (int64_t run = 0; run < count / kPhiloxWords; ++run)
      lanes.append({even, odd});
    return builder.create<vector::FromElementsOp>(pairs, lanes);
  };
  auto reversed = llvm::map_to_vector(llvm::seq(count), [](int64_t lane) { return lane ^ 3; });
  Value multipliers = bits.constant(pairs, [](int64_t pair) { return kMultipliers[pair % 2]; });
  Value keys = as(words, alternate(bits.widen(bits.low(key)), bits.widen(bits.high(key))));
  Value state = bits.apply<arith::AddIOp>(
      alternate(firstRun, bits.number(firstRun, 0)),
      bits.constant(pairs, [](int64_t pair) { return pair % 2 == 0 ? pair / 2 : 0; }));
  for (uint64_t round = 0; round < kRounds; ++round) {
    Value products =
        as(words,
           bits.apply<arith::MulIOp>(bits.apply<arith::AndIOp>(state, UINT32_MAX), multipliers));
    Value steps = bits.constant(
        words, [&](int64_t lane) { return lane % 2 == 0 ? round * kKeySteps[lane / 2 % 2] : 0; });
    state = as(pairs, bits.mix(builder.create<vector::ShuffleOp>(products, products, reversed),
                               as(words, bits.apply<arith::ShRUIOp>(state, 32)),
                               bits.apply<arith::AddIOp>(keys, steps)));
  }
  return as(words, state);
}

} // namespace

Value emitRandom(nn::Builder &builder, Value key, Value counter, Type type) {
  Bits bits{builder};
  if (type.isInteger()) {
    Words words = philox(bits, key, counter);
    return bits.apply<arith::OrIOp>(bits.widen(words[0]),
                                    bits.apply<arith::ShLIOp>(bits.widen(words[1]), 32));
  }
  Value word = builder.create<exec::RandomWordOp>(builder.getI32Type(), key, counter);
  return builder.create<arith::MulFOp>(
      builder.create<arith::SIToFPOp>(type, bits.apply<arith::ShRUIOp>(word, 8)),
      builder.create<arith::ConstantOp>(builder.getF32FloatAttr(0x1p-24F)));
}

Value expandRandomWord(nn::Builder &builder, Value key, Value counter) {
  Bits bits{builder};
  Words words = philox(bits, key, bits.apply<arith::DivUIOp>(counter, kPhiloxWords));
  Value place = bits.apply<arith::RemUIOp>(bits.low(counter), kPhiloxWords), chosen = words[0];
  for (int64_t word = 1; word < kPhiloxWords; ++word)
    chosen = builder.create<arith::SelectOp>(
        builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, place, bits.number(place, word)),
        words[word], chosen);
  return chosen;
}

Value expandRandomWords(nn::Builder &builder, Value key, Value first, int64_t count) {
  Bits bits{builder};
  Value firstRun = bits.apply<arith::DivUIOp>(first, kPhiloxWords);
  if (count > kPhiloxWords)
    return philoxInLanes(bits, key, firstRun, count);
  Words words = philox(bits, key, firstRun);
  return builder.create<vector::FromElementsOp>(VectorType::get(count, builder.getI32Type()),
                                                ArrayRef<Value>(words));
}

} // namespace mlc
