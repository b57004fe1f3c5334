// The first half of fusion: which values go to memory, and which are computed where they are used.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlc {

/// The stored values that some ops read, each with whether it is aligned: read only at the index
/// that is being computed.
struct Reads : llvm::SmallMapVector<mlir::Value, bool, 4> {
  void add(mlir::Value value, bool aligned) { try_emplace(value, true).first->second &= aligned; }
};

/// An op together with all that it computes on the way.
struct Expression {
  Reads reads;
  int64_t ops = 0;
  int64_t cost = 0; ///< In additions, for one element.
};

/// Whether an op runs over more than its result's elements, and so needs loops of its own.
bool reduces(mlir::Operation *op);

class StoragePlan {
public:
  enum class Role : uint8_t {
    Inlined, ///< Computed by each kernel that needs it.
    Root,    ///< Computed by one kernel, which stores it.
    Opaque,  ///< No kernel's business: its operands and results are in memory.
  };

  explicit StoragePlan(mlir::func::FuncOp function);

  Role roleOf(mlir::Operation *op) const { return roles.lookup_or(op, Role::Opaque); }
  bool isStored(mlir::Value value) const;
  const Expression &expressionOf(mlir::Operation *op) const { return expressions.at(op); }

private:
  Expression gather(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Operation *, Role> roles;
  llvm::DenseMap<mlir::Operation *, Expression> expressions;
};

} // namespace mlc
