#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlc {

/// When the tensors of a fused function are needed. Time counts ops in program order, the body of
/// a loop once.
class Lifetimes {
public:
  explicit Lifetimes(mlir::func::FuncOp function);

  /// The value that first named the memory of `value`: reshapes, transfers, waits and further reads
  /// of a variable only name it again.
  mlir::Value ownerOf(mlir::Value value) const { return owners.lookup_or(value, value); }
  /// Null if the function never reads the variable.
  mlir::Value readOf(mlir::StringAttr variable) const { return reads.lookup(variable); }

  int64_t timeOf(mlir::Operation *op) const { return times.at(op); }
  /// The time after `op` and all inside it.
  int64_t endOf(mlir::Operation *op) const;
  /// The last time at which the memory of `value` is read; -1 if it never is. A use inside a loop
  /// lasts until the loop ends, and an assignment until the function does.
  int64_t lastUse(mlir::Value value) const { return lastUses.lookup_or(ownerOf(value), -1); }
  /// The time of the last reader but one; a time long ago if there is none.
  int64_t useBeforeLast(mlir::Value value) const {
    return earlierUses.lookup_or(ownerOf(value), INT64_MIN);
  }
  /// 0 unless `value` owns memory, and is bound for neither a variable nor a result.
  int64_t arenaBytesOf(mlir::Value value) const;

private:
  llvm::DenseMap<mlir::Operation *, int64_t> times;
  llvm::DenseMap<mlir::Value, mlir::Value> owners;
  llvm::DenseMap<mlir::StringAttr, mlir::Value> reads;
  llvm::DenseMap<mlir::Value, int64_t> lastUses, earlierUses;
  llvm::DenseSet<mlir::Value> delivered;
};

} // namespace mlc
