#include "dialects/nn/ops.h"
#include "test/unit/compiler/reference/interpreter.h"

#include <cmath>

using namespace mlir;

namespace mlc::reference {

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, std::array<uint32_t, 2> key) {
  for (uint32_t round = 0; round < 10; ++round) {
    uint64_t left = uint64_t{0xD2511F53} * counter[0], right = uint64_t{0xCD9E8D57} * counter[2];
    counter = {llvm::Hi_32(right) ^ counter[1] ^ (key[0] + round * 0x9E3779B9), llvm::Lo_32(right),
               llvm::Hi_32(left) ^ counter[3] ^ (key[1] + round * 0xBB67AE85), llvm::Lo_32(left)};
  }
  return counter;
}

static uint64_t bitsOf(Number integer) { return static_cast<int64_t>(integer); }

static Number wrap(uint64_t bits, Type type) {
  return llvm::SignExtend64(bits, type.getIntOrFloatBitWidth());
}

static Number random(uint64_t key, uint64_t counter, Type type) {
  uint64_t run = type.isF32() ? counter / 4 : counter;
  auto words =
      philox({llvm::Lo_32(run), llvm::Hi_32(run), 0, 0}, {llvm::Lo_32(key), llvm::Hi_32(key)});
  return type.isF32() ? std::ldexp(words[counter % 4] >> 8, -24)
                      : wrap(llvm::Make_64(words[1], words[0]), type);
}

static Number convert(Number x, Type from, Type to) {
  if (to.isInteger(1))
    return x != 0;
  if (isa<FloatType>(to))
    return static_cast<double>(x);
  if (isa<IntegerType>(from))
    return wrap(bitsOf(x), to);
  unsigned bits = to.getIntOrFloatBitWidth();
  return std::isnan(x)
             ? 0
             : std::clamp<Number>(std::trunc(x), llvm::minIntN(bits), llvm::maxIntN(bits));
}

static bool holds(nn::Predicate predicate, Number x, Number y) {
  switch (predicate) {
  case nn::Predicate::Eq: return x == y;
  case nn::Predicate::Ne: return x != y;
  case nn::Predicate::Lt: return x < y;
  case nn::Predicate::Le: return x <= y;
  case nn::Predicate::Gt: return x > y;
  case nn::Predicate::Ge: return x >= y;
  }
  llvm_unreachable("all predicates are handled");
}

/// Takes an op's last two operands; one with a single operand gets it twice.
using Formula = std::function<Number(Number x, Number y)>;

static Formula formulaOf(Operation *op) {
  using N = Number;
  Type type = nn::elementTypeOf(op->getResult(0));
  auto arithmetic = [&](auto apply) -> Formula {
    if (isa<FloatType>(type))
      return [=](double x, double y) { return apply(x, y); };
    return [=](N x, N y) { return wrap(apply(bitsOf(x), bitsOf(y)), type); };
  };
  auto real = [](double (*function)(double)) { return [=](double x, N) { return function(x); }; };
  std::map<StringRef, Formula> formulas = {
      {"add", arithmetic(std::plus())},
      {"sub", arithmetic(std::minus())},
      {"mul", arithmetic(std::multiplies())},
      {"div", arithmetic(std::divides())},
      {"max", [](N x, N y) { return std::isnan(x) || x > y ? x : y; }},
      {"min", [](N x, N y) { return std::isnan(x) || x < y ? x : y; }},
      {"pow", [](double x, double y) { return std::pow(x, y); }},
      {"and", std::logical_and()},
      {"or", std::logical_or()},
      {"neg", [](N x, N) { return -x; }},
      {"abs", real(std::fabs)},
      {"floor", real(std::floor)},
      {"sqrt", real(std::sqrt)},
      {"rsqrt", real([](double x) { return 1 / std::sqrt(x); })},
      {"exp", real(std::exp)},
      {"expm1", real(std::expm1)},
      {"log", real(std::log)},
      {"log1p", real(std::log1p)},
      {"sin", real(std::sin)},
      {"cos", real(std::cos)},
      {"tanh", real(std::tanh)},
      {"erf", real(std::erf)},
      {"sigmoid", real([](double x) { return 1 / (1 + std::exp(-x)); })},
      {"relu", [](N x, N) { return x < 0 ? 0 : x; }},
      {"stop_gradient", [](N x, N) { return x; }},
      {"compare", [=](N x, N y) { return holds(cast<nn::CompareOp>(op).getPredicate(), x, y); }},
      {"cast", [=](N x, N) { return convert(x, nn::elementTypeOf(op->getOperand(0)), type); }},
      {"random", [=](N key, N counter) { return random(bitsOf(key), bitsOf(counter), type); }}};
  return formulas[op->getName().stripDialect()];
}

Evaluation evaluatePointwise(Operation *op, Interpreter &in) {
  if (!op->hasTrait<nn::Pointwise>())
    return std::nullopt;
  ValueRange operands = op->getOperands().take_back(2);
  const Array &x = in(operands.front()), &y = in(operands.back());
  Array result(x.shape);
  if (auto select = dyn_cast<nn::SelectOp>(op)) {
    for (auto [index, condition] : llvm::enumerate(in(select.getCondition()).values))
      result.values[index] = (condition != 0 ? x : y).values[index];
  } else if (Formula formula = formulaOf(op)) {
    std::ranges::transform(x.values, y.values, result.values.begin(), formula);
  } else {
    return std::nullopt;
  }
  return only(std::move(result));
}

} // namespace mlc::reference
