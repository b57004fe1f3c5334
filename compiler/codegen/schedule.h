#pragma once

#include "compiler/codegen/library_call.h"
#include "runtime/abi/schedule.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlc {

/// A planned module in the runtime's terms, less the kernels' code.
struct ModuleImage {
  abi::Schedule schedule;
  std::vector<std::string> kernels; ///< Their symbols, in the order that commands count them.
  std::vector<int8_t> constants;
  const char *initialWeights = nullptr; ///< Their symbol, if the linker will be given any.
};

/// Before `--vectorize`, every kernel counts as a single task.
ModuleImage extractImage(mlir::ModuleOp module);

} // namespace mlc
