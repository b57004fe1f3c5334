#pragma once

#include "dialects/nn/ops.h"

namespace mlc {

/// If `op` is a large `nn::sumIntoBins`, replaces it with an `nn.scatter_add`. Expects static
/// shapes, with which the bins of all rows are one table.
void scatterIntoBins(nn::ReduceOp op);

} // namespace mlc
