// The routines behind sparse gradients, which sort and so are no loops for the compiler to
// generate.
#pragma once

#include "runtime/device/library.h"

namespace mlc {

/// `call` is a `MergeRows` or a `PutRows`.
std::unique_ptr<abi::Library::Plan> planRows(const abi::LibraryCall &call);

} // namespace mlc
