#include "compiler/passes.h"
#include "dialects/dist/ops.h"
#include "dialects/nn/tensor.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_PLACE
#include "compiler/passes.h.inc"

namespace {

struct PlacePass : impl::PlaceBase<PlacePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto builder = nn::Builder::atBlockBegin(function.getLoc(), &function.front());
    for (Value host : function.getArguments()) {
      builder.setLoc(host.getLoc());
      auto device =
          builder.create<dist::UploadOp>(host.getType(), host, nn::hasBatch(host.getType()));
      host.replaceAllUsesExcept(device, device);
    }
    builder.setLoc(function.getLoc());
    builder.setInsertionPoint(function.front().getTerminator());
    for (OpOperand &result : function.front().getTerminator()->getOpOperands()) {
      Type type = result.get().getType();
      result.set(builder.create<dist::DownloadOp>(type, result.get(), nn::hasBatch(type)));
    }

    WalkResult search = function.walk([](Operation *op) {
      bool needsAll = isa<nn::AssignOp>(op) || llvm::any_of(op->getResultTypes(), nn::hasBatch);
      return needsAll ? WalkResult::interrupt() : WalkResult::advance();
    });
    function->setAttr(
        dist::kPlacement,
        builder.getStringAttr(search.wasInterrupted() ? dist::kEveryReplica : dist::kFirstReplica));
  }
};

} // namespace
} // namespace mlc
