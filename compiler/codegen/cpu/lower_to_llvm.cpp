#include "compiler/codegen/cpu/erf.h"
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
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numbers>

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_LOWERTOLLVM
#include "compiler/passes.h.inc"

namespace {

/// `sin(x + phase * pi)`. Upstream's approximation reduces its argument in f32, which loses digits
/// from |x| = 16 on. In f64 they last to 2^30.
Value sine(ImplicitLocOpBuilder &builder, Value x, double phase) {
  using std::numbers::pi;
  // A whole multiple of the head is exact. Adding the rounder leaves a whole number in the last
  // bits.
  constexpr double kPiHead = 0x1.921fb4p1, kPiTail = 0x1.4442d18469899p-23, kRounder = 0x1.8p52;
  auto like = [&](Type element) -> Type {
    auto vector = dyn_cast<VectorType>(x.getType());
    return vector ? vector.clone(element) : element;
  };
  auto number = [&](double value) {
    return createScalarOrSplatConstant(builder, builder.getLoc(), like(builder.getF64Type()),
                                       APFloat(value));
  };
  auto add = [&](Value a, Value b) -> Value { return builder.create<arith::AddFOp>(a, b); };
  auto sub = [&](Value a, Value b) -> Value { return builder.create<arith::SubFOp>(a, b); };
  auto mul = [&](Value a, Value b) -> Value { return builder.create<arith::MulFOp>(a, b); };

  Value wide = builder.create<arith::ExtFOp>(like(builder.getF64Type()), x);
  Value rounded = add(add(mul(wide, number(1 / pi)), number(phase)), number(kRounder));
  Value halfTurns = sub(rounded, number(kRounder));
  halfTurns = sub(halfTurns, number(phase));
  Value rest = sub(sub(wide, mul(halfTurns, number(kPiHead))), mul(halfTurns, number(kPiTail)));
  // Where no digit is left, the result still stays within [-1, 1].
  rest = builder.create<arith::MaximumFOp>(rest, number(-pi / 2));
  rest = builder.create<arith::MinimumFOp>(rest, number(pi / 2));

  Value square = mul(rest, rest), series = number(1);
  for (double power = 13; power > 1; power -= 2)
    series = sub(number(1), mul(series, mul(square, number(1 / (power * (power - 1))))));
  Value result = builder.create<arith::TruncFOp>(x.getType(), mul(rest, series));
  Value bits = builder.create<arith::BitcastOp>(like(builder.getI64Type()), rounded);
  Value isOdd = builder.create<arith::TruncIOp>(like(builder.getI1Type()), bits);
  return builder.create<arith::SelectOp>(isOdd, builder.create<arith::NegFOp>(result), result);
}

void expandSine(Operation *op) {
  if (!isa<math::SinOp, math::CosOp>(op) || !getElementTypeOrSelf(op->getResult(0)).isF32())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value result = sine(builder, op->getOperand(0), isa<math::CosOp>(op) ? 0.5 : 0);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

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
