// Whole numbers, and the tables that they index.
#pragma once

#include "dialects/nn/tensor.h"

namespace mlc::frontend {

nn::Tensor roundHalfToEven(nn::Tensor x);
/// In [0, divisor), for i32 `x`.
nn::Tensor modulo(nn::Tensor x, int64_t divisor);

/// Numbers that the program holds: f32, or any i32.
class ConstantTable {
public:
  ConstantTable(nn::Builder &builder, llvm::ArrayRef<float> values);
  ConstantTable(nn::Builder &builder, llvm::ArrayRef<int64_t> values);

  /// Zero for an i32 `index` that is out of range.
  nn::Tensor operator[](nn::Tensor index) const;
  /// How many of the entries, which must ascend, are at most `x`. It bisects.
  nn::Tensor countUpTo(nn::Tensor x) const;

private:
  nn::Tensor entries; ///< [length, 1], or [length, 2] for the two halves of integers.
};

} // namespace mlc::frontend
