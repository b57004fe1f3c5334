#include "compiler/frontend/layers/lookup.h"

#include <bit>

namespace mlc::frontend {

using nn::Tensor;

static constexpr int kHalfBits = 16;

Tensor roundHalfToEven(Tensor x) {
  Tensor below = nn::floor(x), rest = x - below;
  Tensor isOdd = nn::notEqual(nn::floor(below * 0.5) * 2, below);
  return below + nn::toFloat(nn::logicalOr(rest > 0.5, nn::logicalAnd(rest >= 0.5, isOdd)));
}

Tensor modulo(Tensor x, int64_t divisor) {
  auto by = static_cast<double>(divisor);
  Tensor rest = x - nn::toInteger(nn::toDouble(x) / by) * by;
  Tensor isNegative = rest < 0;
  return nn::select(isNegative, rest + by, rest);
}

ConstantTable::ConstantTable(nn::Builder &builder, llvm::ArrayRef<float> values)
    : entries(nn::constant(builder, {std::ssize(values), 1}, values)) {}

ConstantTable::ConstantTable(nn::Builder &builder, llvm::ArrayRef<int64_t> values) {
  std::vector<float> halves;
  for (int64_t value : values) {
    halves.push_back(static_cast<float>(value >> kHalfBits));
    halves.push_back(static_cast<float>(value & ((1 << kHalfBits) - 1)));
  }
  entries = nn::constant(builder, {std::ssize(values), 2}, halves);
}

Tensor ConstantTable::operator[](Tensor index) const {
  Tensor rows = nn::gather(entries, index);
  auto column = [&](int64_t number) { return nn::squeeze(nn::slice(rows, -1, number, 1), -1); };
  if (entries.dim(1) == 1)
    return column(0);
  Tensor high = nn::toInteger(column(0)) * (1 << kHalfBits);
  return high + nn::toInteger(column(1));
}

Tensor ConstantTable::countUpTo(Tensor x) const {
  std::vector<float> strides;
  for (uint64_t stride = std::bit_floor<uint64_t>(entries.dim(0)); stride > 0; stride /= 2)
    strides.push_back(static_cast<float>(stride));
  auto step = [&](const nn::Tensors &count, const nn::Tensors &stride) -> nn::ScanResult {
    Tensor further = count[0] + nn::toInteger(stride[0]);
    Tensor exists = further <= static_cast<double>(entries.dim(0));
    return {{nn::select(nn::logicalAnd(exists, (*this)[further - 1] <= x), further, count[0])}, {}};
  };
  nn::Builder &builder = x.builder();
  int64_t steps = std::ssize(strides);
  Tensor none = nn::fill(builder, x.shape(), 0, builder.getI32Type());
  return nn::scan(builder, steps, none, nn::constant(builder, steps, strides), false, step)
      .carries[0];
}

} // namespace mlc::frontend
