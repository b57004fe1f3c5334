#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace mlc {

/// What a planned program costs one replica.
struct Cost {
  /// A collective of the training step.
  struct Exchange {
    std::string collective; ///< "sum", "max", "min" or "gather".
    std::string layer;      ///< That of its first tensor.
    bool isBucket = false;  ///< Else the step waits for it midway.
    int64_t bytes = 0;      ///< What one replica contributes.
    int64_t times = 1;      ///< More inside a loop.
  };

  int64_t trainStepFlops = 0, predictFlops = 0; ///< Of matmuls and convolutions, for one batch.
  int64_t arenaBytes = 0, stateBytes = 0;
  /// What a training step runs, with every iteration of a loop counted.
  int64_t trainStepKernels = 0, trainStepLibraryCalls = 0, trainStepCopies = 0;
  int64_t trainStepRepeats = 0; ///< Those of its kernels and calls that a memory limit added.
  std::vector<Exchange> exchanges;
};

Cost measureCost(mlir::ModuleOp planned);

/// How often a call of its function runs `op`.
int64_t timesRun(mlir::Operation *op);
/// Of a planned function, or of an op in one with all the times that it runs.
int64_t flopsOf(mlir::Operation *op, const mlir::SymbolTable &symbols);

} // namespace mlc
