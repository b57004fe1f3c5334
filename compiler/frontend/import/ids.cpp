// Ids are checked on the host before a step, as far as they can be traced back to the model's
// inputs. Those that layers compute are not, and read zeros where they are out of range.
#include "compiler/frontend/import/layer_call.h"
#include "dialects/nn/ops.h"

#include "llvm/ADT/SetVector.h"

namespace mlc::frontend {
namespace {

/// Beyond this, f32 rounds some whole numbers to their neighbours.
constexpr int64_t kExactInFloat = int64_t{1} << 24;

/// Whether the result holds every element of the operands, and otherwise only zeros.
bool onlyMovesElements(mlir::Operation *op) {
  if (auto cast = llvm::dyn_cast_if_present<nn::CastOp>(op))
    return !nn::elementTypeOf(cast.getResult()).isInteger(1);
  return llvm::isa_and_nonnull<nn::BroadcastOp, nn::ConcatOp, nn::PadOp, nn::ReshapeOp,
                               nn::ReverseOp, nn::TransposeOp>(op);
}

} // namespace

Tensor LayerCall::ids(int64_t limit) {
  Tensor given = inputValue().tensor;
  bool allChecked = true;
  llvm::SetVector<mlir::Value> sources;
  sources.insert(given.value());
  for (size_t next = 0; next < sources.size(); ++next) {
    mlir::Value source = sources[next];
    if (limit > kExactInFloat && nn::elementTypeOf(source).isF32())
      failOnInputs(llvm::formatv("has input_dim={0}, but its ids pass through float32, which is "
                                 "exact only up to {1}",
                                 limit, kExactInFloat),
                   "give their Input the dtype \"int32\"");

    abi::Input *port = pass.inputs.lookup(source);
    if (!port && onlyMovesElements(source.getDefiningOp())) {
      sources.insert_range(source.getDefiningOp()->getOperands());
    } else if (!port) {
      allChecked = false;
    } else if (!port->holdsIds() || limit < port->idLimit) {
      port->idLimit = limit;
      port->idLayer = layer.name;
    }
  }
  // No i32 stands for NaN or a huge number.
  if (!allChecked && given.elementType().isF32())
    given = nn::select(nn::abs(given) < static_cast<double>(limit), given, -1);
  return nn::toInteger(given);
}

} // namespace mlc::frontend
