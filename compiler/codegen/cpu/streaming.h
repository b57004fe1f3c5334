// Reduces over the leading axes of tensors while reading them from front to back.
//
// Registers hold the totals of only a few columns, so the usual tiles walk down one narrow stripe
// after the other, which no prefetcher follows. Here the totals lie on the stack, and the vector
// loop runs innermost. Each total still takes its terms in the order of the rows.
#pragma once

#include "compiler/codegen/cpu/tiling.h"
#include "compiler/codegen/lanes.h"

namespace mlc {

/// Emits the tasks [begin, end) of a `tiling` that `streams`. A task is one vector of results, and
/// a thread takes its neighbouring ones together.
void emitStreaming(nn::Builder &builder, const VectorKernel &kernel, const Tiling &tiling,
                   mlir::Value begin, mlir::Value end);

} // namespace mlc
