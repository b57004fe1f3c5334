#include "dialects/exec/ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialects/exec/dialect.cpp.inc"
#include "dialects/exec/enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/exec/attributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/types.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/exec/ops.cpp.inc"

using namespace mlir;

namespace mlc::exec {

void ExecDialect::initialize() {
  addAttributes<AttentionAttr, MatmulAttr, ConvAttr, MergeRowsAttr, PutRowsAttr, RecurAttr>();
  addTypes<TokenType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/exec/ops.cpp.inc"
      >();
}

/// Work on tensors is pure; on buffers it is all effect.
static void addWorkEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (op->getNumResults() > 0)
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

void LaunchOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  addWorkEffects(*this, effects);
}

void LibraryOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  addWorkEffects(*this, effects);
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getKernelAttr());
  if (!kernel || !isKernel(kernel))
    return emitOpError() << "expects " << getKernelAttr() << " to be a kernel";
  return success();
}

LogicalResult LibraryOp::verify() {
  bool hasBias = getEpilogue() != Epilogue::None;
  auto conv = dyn_cast<ConvAttr>(getRoutine());
  bool takesBias = conv ? conv.getPass() == ConvPass::Forward : isa<MatmulAttr>(getRoutine());
  if ((hasBias && !takesBias) || (getFiltersFirst() && !conv) || (getTf32() && !multiplies()) ||
      (getBf16() && !isa<AttentionAttr>(getRoutine())))
    return emitOpError("has an option that its routine lacks");
  unsigned operands = hasBias ? 3 : 2, results = isa<MergeRowsAttr>(getRoutine()) ? 2 : 1;
  if (auto attention = dyn_cast<AttentionAttr>(getRoutine())) {
    operands = attention.getNumOperands();
    results = attention.getNumResults();
  }
  if (auto recur = dyn_cast<RecurAttr>(getRoutine())) {
    operands = recur.getNumOperands();
    results = recur.getNumResults();
  }
  bool onTensors = getNumResults() == results && getNumOperands() == operands + updatesInPlace();
  bool onBuffers = getNumResults() == 0 && getNumOperands() == operands + results;
  if (!onTensors && !onBuffers)
    return emitOpError("expects the routine's operands, and its results or their buffers");
  return success();
}

LogicalResult StageOp::verifyRegions() {
  Block &body = getRegion().front();
  if (body.getArgumentTypes() != getOperandTypes() || !isa<YieldOp>(body.back()) ||
      body.back().getOperandTypes() != getResultTypes())
    return emitOpError("expects a body that takes its operands and yields its results");
  auto tile = (*this)->getParentOp()->getAttrOfType<DenseI64ArrayAttr>(kTile);
  auto holdsTile = [&](Type type) {
    ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
    return std::ssize(shape) >= tile.size() &&
           llvm::all_of(llvm::zip(tile.asArrayRef(), shape), [](auto axis) {
             return std::get<0>(axis) > 0 && std::get<0>(axis) <= std::get<1>(axis);
           });
  };
  if (!tile || !llvm::all_of(getResultTypes(), holdsTile))
    return emitOpError("expects its kernel's exec.tile to fit in each result");
  return success();
}

LogicalResult StartOp::verify() {
  size_t count = getBuffers().size();
  if (getCollective() == dist::Collective::Gather ? count == 0 || count % 2 != 0 : count != 1)
    return emitOpError("expects one buffer to reduce, or a target for each source to gather");
  if (!getToken().hasOneUse() || getToken().user_begin()->getBlock() != (*this)->getBlock())
    return emitOpError("expects one exec.wait in its block");
  return success();
}

LogicalResult BufferOp::verify() {
  size_t loops = 0;
  for (Operation *op = *this; (op = op->getParentOfType<LoopOp>());)
    ++loops;
  if (getLoopStrides().size() > loops)
    return emitOpError() << "has more strides than its " << loops << " enclosing loops";
  return success();
}

} // namespace mlc::exec
