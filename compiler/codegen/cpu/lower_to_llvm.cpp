#include "compiler/codegen/cpu/transcendentals.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_LOWERTOLLVM
#include "compiler/passes.h.inc"

namespace {

struct LowerToLlvm : impl::LowerToLlvmBase<LowerToLlvm> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    module->setDiscardableAttrs(DictionaryAttr::get(&getContext()));
    for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
      if (!op.removeAttr(exec::kTasks))
        op.erase();
      else
        op.removeAttr(exec::kKernel);
    }
    if (failed(expand(module)) || failed(convert(module)))
      return signalPassFailure();
    // Without the instruction, an exact fused multiply-add is a call to libm for each lane.
    IRRewriter rewriter(&getContext());
    module.walk([&](LLVM::FMAOp op) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<LLVM::FMulAddOp>(op, op.getType(), op.getOperands());
    });
  }

  /// Rewrites what LLVM has no instruction for.
  static LogicalResult expand(ModuleOp module) {
    module.walk(expandSine);
    module.walk(expandErf);
    RewritePatternSet patterns(module.getContext());
    populateMathPolynomialApproximationPatterns(patterns);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    vector::populateVectorBroadcastLoweringPatterns(patterns);
    return applyPatternsGreedily(module, std::move(patterns));
  }

  static LogicalResult convert(ModuleOp module) {
    LowerToLLVMOptions options(module.getContext());
    options.useBarePtrCallConv = true;
    LLVMTypeConverter types(module.getContext(), options);
    RewritePatternSet patterns(module.getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
    populateFuncToLLVMConversionPatterns(types, patterns);
    LLVMConversionTarget target(*module.getContext());
    target.addLegalOp<ModuleOp>();
    return applyFullConversion(module, target, std::move(patterns));
  }
};

} // namespace
} // namespace mlc
