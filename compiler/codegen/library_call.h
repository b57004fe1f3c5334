// An `exec.library` in the runtime's terms.
#pragma once

#include "dialects/exec/ops.h"
#include "runtime/abi/library_call.h"

namespace mlc {

/// `op` works on buffers, unless it is an attention.
abi::LibraryCall toLibraryCall(exec::LibraryOp op);
/// What a profile calls it, such as "conv_input_grad".
llvm::StringRef routineName(exec::LibraryOp op);
/// The type of a buffer's elements.
abi::DType dtypeOf(mlir::Value buffer);

} // namespace mlc
