#include "compiler/memory/fixed_offsets.h"

#include "dialects/nn/ops.h"
#include "runtime/abi/types.h"

using namespace mlir;

namespace mlc {

/// Those with rows come last, so that the runtime can compare all else among the replicas. Only
/// their uses tell their size.
static void layOutVariables(ModuleOp module, FixedOffsets &fixed) {
  DenseMap<StringAttr, int64_t> bytes;
  module.walk([&](Operation *op) {
    if (auto read = dyn_cast<nn::ReadOp>(op))
      bytes[read.getVariableAttr().getAttr()] = nn::byteSize(read.getType());
    else if (auto assign = dyn_cast<nn::AssignOp>(op))
      bytes[assign.getVariableAttr().getAttr()] = nn::byteSize(assign.getValue().getType());
  });
  auto isMirrored = [](nn::VariableOp variable) { return !nn::hasBatch(variable.getType()); };
  auto variables = llvm::to_vector(module.getOps<nn::VariableOp>());
  std::stable_partition(variables.begin(), variables.end(), isMirrored);
  for (nn::VariableOp variable : variables) {
    StringAttr name = variable.getSymNameAttr();
    fixed.variables[name] = fixed.stateBytes;
    fixed.stateBytes += abi::aligned(
        isMirrored(variable) ? nn::byteSize(variable.getType()) : bytes[name], fixed.alignment);
  }
}

static void layOutConstants(ModuleOp module, FixedOffsets &fixed) {
  SmallVector<int8_t> &bytes = fixed.constantBytes;
  module.walk([&](nn::ConstantOp constant) {
    if (!fixed.constants.try_emplace(constant.getValue(), bytes.size()).second)
      return;
    auto table = cast<DenseElementsAttr>(constant.getValue());
    for (int64_t repeats = table.isSplat() ? table.size() : 1; repeats > 0; --repeats)
      llvm::append_range(bytes, table.getRawData());
    bytes.resize(abi::aligned(std::ssize(bytes), fixed.alignment));
  });
}

FixedOffsets::FixedOffsets(ModuleOp module, int64_t alignment) : alignment(alignment) {
  layOutVariables(module, *this);
  layOutConstants(module, *this);
}

} // namespace mlc
