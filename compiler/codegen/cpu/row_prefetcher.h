// A tile of streaming.h jumps between its rows, which hides from the processor that they follow
// each other. So it asks for later rows itself.
#pragma once

#include "compiler/codegen/cpu/tiling.h"
#include "compiler/codegen/lanes.h"

namespace mlc {

class RowPrefetcher {
public:
  RowPrefetcher(const VectorKernel &kernel, const Tiling &tiling);

  /// Asks for as much of each large tensor as a tile of so many `rows` uses.
  void emit(nn::Builder &builder, llvm::ArrayRef<mlir::Value> starts, int64_t rows) const;

private:
  /// A tensor with the nest's columns, whose rows are used at an even pace.
  struct Stream {
    int64_t rows = 0;
    int64_t lead = 0; ///< How many rows ahead they are asked for.
  };

  const Tiling &tiling;
  int64_t columns;
  llvm::MapVector<mlir::Value, Stream> streams; ///< By buffer.
};

} // namespace mlc
