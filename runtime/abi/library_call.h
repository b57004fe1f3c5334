// What a back end's library is asked to do.
#pragma once

#include "runtime/abi/types.h"

namespace mlc::abi {

/// Work that is not generated. Its buffers are its operands, then its results.
struct LibraryCall {
  enum class Kind : uint8_t {
    Matmul,
    Conv,
    ConvInputGrad,
    ConvFilterGrad,
    MergeRows, ///< `nn.merge_rows`: (ids, rows) -> (ids, rows).
    PutRows,   ///< `nn.put_rows`: (ids, rows) -> table, whose other rows stay as they are.
  };
  bool isOnRows() const { return kind == Kind::MergeRows || kind == Kind::PutRows; }

  Kind kind = Kind::Matmul;
  /// Matmul: [batch, m, k], [batch, k, n] and [batch, m, n].
  /// Convolutions: input, filter and output of the forward pass, as `nn.conv` lays them out.
  /// Rows: [ids, row length] and [the table's rows, row length].
  std::vector<Shape> shapes;
  std::vector<Shape> strides; ///< Matmul only: one for each of `shapes`, in elements.
  Shape windowStrides, dilations, padLow, padHigh;

  // Only a GPU's calls depart from the defaults below.

  /// What a matmul goes on to do. The bias, [n] in f32, is a third operand.
  enum class Epilogue : uint8_t { None, Bias, BiasRelu };
  Epilogue epilogue = Epilogue::None;
  /// In memory, though not in `shapes`, the filter is [filters, spatial..., channels / groups].
  bool filtersFirst = false;
  /// Of the two factors, and of the result. Products are always summed in f32.
  DType factorType = DType::F32, resultType = DType::F32;
  bool allowsTf32 = false; ///< Whether f32 factors may be rounded for the tensor cores.
};

} // namespace mlc::abi
