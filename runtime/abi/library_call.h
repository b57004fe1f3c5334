// What a back end's library is asked to do.
#pragma once

#include "runtime/abi/attention.h"
#include "runtime/abi/recurrence.h"
#include "runtime/abi/types.h"

namespace mlc::abi {

/// Work that is not generated. Its buffers are its operands, then its results.
struct LibraryCall {
  enum class Kind : uint8_t {
    Matmul,
    Conv,
    ConvInputGrad,
    ConvFilterGrad,
    Attention,
    AttentionGrad,
    MergeRows, ///< `nn.merge_rows`: (ids, rows) -> (ids, rows).
    PutRows,   ///< `nn.put_rows`: (ids, rows) -> table, whose other rows stay as they are.
    Recur,
    RecurGrad,
  };
  bool attends() const { return kind == Kind::Attention || kind == Kind::AttentionGrad; }
  bool recurs() const { return kind == Kind::Recur || kind == Kind::RecurGrad; }
  bool isOnRows() const { return kind == Kind::MergeRows || kind == Kind::PutRows; }

  Kind kind = Kind::Matmul;
  /// Matmul: [batch, m, k], [batch, k, n] and [batch, m, n].
  /// Convolutions: input, filter and output of the forward pass, as `nn.conv` lays them out.
  /// Rows: [ids, row length] and [the table's rows, row length].
  std::vector<Shape> shapes;
  std::vector<Shape> strides; ///< Matmul only: one for each of `shapes`, in elements.
  Shape windowStrides, dilations, padLow, padHigh;
  Attention attention;
  Recurrence recurrence;

  /// What a matmul, or a CPU's `Conv`, goes on to do. The bias is a third operand, in f32 and as
  /// long as the result's last axis.
  enum class Epilogue : uint8_t { None, Bias, BiasRelu };
  Epilogue epilogue = Epilogue::None;
  /// The widest vectors that mlc's own routines may use on a CPU, as `--cpu` has it.
  enum class Vectors : uint8_t { Sse2, Avx2, Avx512 };
  Vectors vectors = Vectors::Avx512;

  // Only a GPU's calls depart from the defaults below.

  /// In memory, though not in `shapes`, the filter is [filters, spatial..., channels / groups].
  bool filtersFirst = false;
  /// Of the two factors, and of the result. Products are always summed in f32.
  /// Attention's buffers are always f32; with a `factorType` of bf16 it may round to that.
  DType factorType = DType::F32, resultType = DType::F32;
  bool allowsTf32 = false; ///< Whether f32 factors may be rounded for the tensor cores.
};

} // namespace mlc::abi
