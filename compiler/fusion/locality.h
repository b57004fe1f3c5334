// Which part of its operands a part of a stored value is computed from.
#pragma once

#include "compiler/fusion/storage.h"

namespace mlc {

/// For each stored value that a root reads, the number of leading axes that the two share: an
/// element of the root needs only elements with its own indices along those.
using SharedAxes = llvm::SmallMapVector<mlir::Value, size_t, 4>;

/// Nothing if the root's loops cannot be cut along the axes of its result.
std::optional<SharedAxes> sharedAxesOf(mlir::Operation *root, const StoragePlan &storage);

/// The length of the longest start that both have.
size_t commonStart(llvm::ArrayRef<int64_t> lhs, llvm::ArrayRef<int64_t> rhs);

/// The stored value that `value` is, or is a reshape of.
mlir::Value sourceOf(mlir::Value value, const StoragePlan &storage);

} // namespace mlc
