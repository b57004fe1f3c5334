#include "compiler/codegen/divisors.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"
#include "runtime/abi/types.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_LOWERTONVVM
#include "compiler/passes.h.inc"

namespace {

/// A vector is moved by one instruction only if it is known to be aligned to its size.
template <typename Op>
struct AlignedAccess : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor converted,
                                ConversionPatternRewriter &rewriter) const override {
    MemRefType buffer = op.getMemRefType();
    VectorType vector = op.getVectorType();
    int64_t elements = knownDivisor(op.getIndices().front(), vector.getNumElements());
    int64_t alignment = std::min<int64_t>(elements * vector.getElementTypeBitWidth() / 8,
                                          abi::gpuAlignmentOf(nn::byteSize(buffer)));
    Value address = this->getStridedElementPtr(rewriter, op.getLoc(), buffer, converted.getBase(),
                                               converted.getIndices());
    if constexpr (std::is_same_v<Op, vector::LoadOp>)
      rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, vector, address, alignment);
    else
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(op, converted.getValueToStore(), address,
                                                 alignment);
    return success();
  }
};

/// libdevice's square root is approximate unless LLVM is told otherwise by a global flag.
LogicalResult useExactSqrt(math::SqrtOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::SqrtOp>(op, op.getOperand());
  return success();
}

struct LowerToNvvm : impl::LowerToNvvmBase<LowerToNvvm> {
  void runOnOperation() override {
    getOperation()->setDiscardableAttrs(DictionaryAttr::get(&getContext()));
    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps())) {
      auto kernels = dyn_cast<gpu::GPUModuleOp>(op);
      if (!kernels)
        op.erase();
      else if (failed(expand(kernels)) || failed(convert(kernels)))
        return signalPassFailure();
    }
  }

  static LogicalResult expand(gpu::GPUModuleOp kernels) {
    RewritePatternSet patterns(kernels.getContext());
    patterns.add(useExactSqrt);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    vector::populateVectorBroadcastLoweringPatterns(patterns);
    return applyPatternsGreedily(kernels, std::move(patterns));
  }

  static LogicalResult convert(gpu::GPUModuleOp kernels) {
    MLIRContext *context = kernels.getContext();
    LowerToLLVMOptions options(context);
    options.useBarePtrCallConv = true;
    options.overrideIndexBitwidth(kernels->removeAttr(exec::kWideIndices) ? 64 : 32);
    LLVMTypeConverter types(context, options);
    configureGpuToNVVMTypeConverter(types);

    RewritePatternSet patterns(context);
    patterns.add<AlignedAccess<vector::LoadOp>, AlignedAccess<vector::StoreOp>>(types,
                                                                                /*benefit=*/2);
    populateGpuToNVVMConversionPatterns(types, patterns);
    populateSCFToControlFlowConversionPatterns(patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
    LLVMConversionTarget target(*context);
    target.addLegalDialect<NVVM::NVVMDialect>();
    target.addLegalOp<gpu::GPUModuleOp>();
    return applyFullConversion(kernels, target, std::move(patterns));
  }
};

} // namespace
} // namespace mlc
