#pragma once

#include "dialects/exec/ops.h"
#include "runtime/abi/library_call.h"

namespace mlc {

/// `op` runs that routine, on tensors or on buffers.
abi::LibraryCall describeAttention(exec::LibraryOp op, exec::AttentionAttr routine);

} // namespace mlc
