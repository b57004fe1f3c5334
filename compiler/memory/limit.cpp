#include "compiler/memory/limit.h"

#include "dialects/exec/ops.h"
#include "runtime/support/error.h"

#include <format>

namespace mlc {

/// Rounded up, and spelt as the flag takes it.
static std::string asSize(int64_t bytes) {
  if (bytes >= 10 << 20) {
    uint64_t tenths = llvm::divideCeil(10 * bytes, 1 << 20);
    return std::format("{}.{}MiB", tenths / 10, tenths % 10);
  }
  if (bytes >= 10 << 10)
    return std::format("{}KiB", llvm::divideCeil(bytes, 1 << 10));
  return std::format("{}B", bytes);
}

void checkMemoryLimit(mlir::ModuleOp planned, const TargetOptions &options) {
  int64_t state = planned->getAttrOfType<mlir::IntegerAttr>(exec::kStateBytes).getInt(),
          arena = planned->getAttrOfType<mlir::IntegerAttr>(exec::kArenaBytes).getInt();
  if (options.memoryLimit == 0 || state + arena <= options.memoryLimit)
    return;
  std::string message = std::format(
      "the model does not fit in a --memory-limit of {}; the least that would do is {}\n"
      "note: {} of that is weights and optimizer state; --freeze, or an --optimizer such as sgd, "
      "needs less state",
      asSize(options.memoryLimit), asSize(state + arena), asSize(state));
  if (options.rowsPerReplica() > 1 && state < options.memoryLimit)
    message += std::format("\nnote: the rest is scratch for {} rows; a smaller --batch-size, or "
                           "more --replicas, leaves each replica fewer",
                           options.rowsPerReplica());
  throw InputError(message);
}

} // namespace mlc
