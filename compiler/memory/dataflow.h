// What a fused function does with the arena, as plain numbers.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <vector>

namespace mlc {

/// A loop counts as one step, and a reshape as none. Tensors and steps are named by their indices.
class Dataflow {
public:
  struct Step {
    llvm::SmallVector<int> reads, writes; ///< Only what lies in the arena.
    double cost = 0;                      ///< In the time that moving one byte takes.
  };
  struct Tensor {
    int64_t bytes = 0;
    std::optional<int> recipe;      ///< The step that would compute it again.
    llvm::SmallVector<int> uses;    ///< The function's steps that read it, in order.
    llvm::SmallVector<int> derived; ///< The tensors whose recipes read it.
  };

  Dataflow(mlir::func::FuncOp function, const mlir::SymbolTable &symbols);

  /// A copy of the function that runs these steps. Each reads the latest copies of its operands.
  mlir::OwningOpRef<mlir::func::FuncOp> rewrite(llvm::ArrayRef<int> sequence) const;

  /// First the `length` steps of the function. Then the parts of its combined launches, which are
  /// repeated one by one.
  std::vector<Step> steps;
  int length = 0;
  std::vector<Tensor> tensors;

private:
  /// A step in terms of the function's values.
  struct Source {
    mlir::Operation *op;
    llvm::SmallVector<mlir::Value> operands, results;
  };

  void addParts(mlir::Operation *op, const mlir::SymbolTable &symbols);

  mlir::func::FuncOp function;
  std::vector<Source> sources;
};

} // namespace mlc
