#include "compiler/codegen/elements.h"
#include "compiler/codegen/scalar_ops.h"
#include "compiler/fusion/storage.h"
#include "compiler/passes.h"
#include "dialects/exec/ops.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_LOWERTOLINALG
#include "compiler/passes.h.inc"

namespace {

struct LoopNest {
  nn::Shape extents;
  nn::Axes reduced;
};

/// The loops of a windowed op: those of its result, then those over `window`.
LoopNest windowLoops(Operation *op, ArrayRef<int64_t> window) {
  LoopNest nest{nn::shapeOf(op->getResult(0))};
  for (int64_t length : window) {
    nest.reduced.push_back(std::ssize(nest.extents));
    nest.extents.push_back(length);
  }
  return nest;
}

/// The letters of an einsum, in the order of its loops.
std::string loopLetters(nn::EinsumOp op) {
  return op.getTerms().result + op.getTerms().contracted();
}

/// Fusion gives all results of a kernel the same loops; those that reduce say which.
LoopNest loopsOf(ValueRange results) {
  auto root = llvm::find_if(results, [](Value result) { return reduces(result.getDefiningOp()); });
  if (root == results.end())
    return {nn::shapeOf(results.front())};
  return TypeSwitch<Operation *, LoopNest>((*root).getDefiningOp())
      .Case([](nn::ReduceOp op) {
        return LoopNest{nn::shapeOf(op.getInput()), nn::Axes(op.getAxes())};
      })
      .Case([](nn::EinsumOp op) {
        return windowLoops(op, llvm::map_to_vector(op.getTerms().contracted(),
                                                   [&](char c) { return op.getLength(c); }));
      })
      .Case<nn::SumPoolOp, nn::MaxPoolOp>([](auto op) { return windowLoops(op, op.getSize()); })
      .Case([](nn::UnpoolOp op) { return windowLoops(op, coveringWindows(op)); });
}

/// Lets a product that nothing else needs skip its rounding on the way into a sum.
void fuseProduct(Value total, Value term) {
  auto sum = total.getDefiningOp<arith::AddFOp>();
  if (!sum)
    return;
  sum.setFastmath(arith::FastMathFlags::contract);
  if (auto product = term.getDefiningOp<arith::MulFOp>())
    product.setFastmath(arith::FastMathFlags::contract);
}

class KernelLowering {
public:
  /// `kernel` is the body of one, or of a stage.
  explicit KernelLowering(Region &kernel)
      : kernel(kernel), terminator(kernel.front().getTerminator()),
        results(terminator->getOperands()), nest(loopsOf(results)),
        builder(kernel.getLoc(), kernel.getContext()) {}

  void run() {
    auto nnOps = llvm::to_vector(llvm::make_pointer_range(kernel.front().without_terminator()));
    Region region;
    builder.setInsertionPointToStart(&region.emplaceBlock());
    ElementEmitter emitter(builder, nest.extents);
    // The results' running values come last among the arguments, so for now they are put first.
    SmallVector<Value> yielded;
    for (Value result : results)
      running[result] = region.addArgument(nn::elementTypeOf(result), result.getLoc());
    for (Value result : results)
      yielded.push_back(emitResult(emitter, result));
    builder.create<linalg::YieldOp>(yielded);

    builder.setInsertionPoint(terminator);
    terminator->setOperands(createGeneric(emitter.operands(), region).getResults());
    for (Operation *op : llvm::reverse(nnOps))
      op->erase();
  }

private:
  Value emitResult(ElementEmitter &emitter, Value result) {
    ArrayRef<Index> loops = emitter.loops();
    if (!reduces(result.getDefiningOp()))
      return emitter.element(result, loops);
    ArrayRef<Index> point = loops.drop_back(nest.reduced.size());
    ArrayRef<Index> window = loops.take_back(nest.reduced.size());
    auto add = [&](Value term) {
      return emitCombine(builder, nn::Combiner::Sum, running[result], term);
    };
    return TypeSwitch<Operation *, Value>(result.getDefiningOp())
        .Case([&](nn::ReduceOp op) {
          Value term = emitter.element(op.getInput(), loops);
          Value total = emitCombine(builder, op.getCombiner(), running[result], term);
          if (op.getInput().hasOneUse())
            fuseProduct(total, term);
          return total;
        })
        .Case([&](nn::EinsumOp op) {
          auto factor = [&](Value tensor, StringRef term) {
            return emitter.element(tensor, llvm::map_to_vector(term, [&](char letter) {
                                     return loops[loopLetters(op).find(letter)];
                                   }));
          };
          Value lhs = factor(op.getLhs(), op.getTerms().lhs);
          Value rhs = factor(op.getRhs(), op.getTerms().rhs);
          // Only in a sum may a product skip its rounding. Any other value may be computed in two
          // kernels, and the derivative of a maximum relies on both getting the same bits.
          constexpr auto kFuse = arith::FastMathFlags::contract;
          Value product = builder.create<arith::MulFOp>(lhs, rhs, kFuse);
          return window.empty() ? product
                                : builder.create<arith::AddFOp>(running[result], product, kFuse);
        })
        .Case([&](nn::SumPoolOp op) { return add(windowElement(emitter, op, point, window, 0)); })
        .Case([&](nn::MaxPoolOp op) { return emitMaxPool(emitter, op, result, point, window); })
        .Case([&](nn::UnpoolOp op) { return add(emitter.unpoolTerm(op, point, window)); });
  }

  template <typename Op>
  Value windowElement(ElementEmitter &emitter, Op op, ArrayRef<Index> point, ArrayRef<Index> window,
                      double padding) {
    Point source(point);
    for (auto [axis, offset] : llvm::enumerate(window))
      source[axis + 1] = emitter.add(
          emitter.affine(point[axis + 1], op.getStrides()[axis], -op.getPadLow()[axis]), offset);
    return emitter.elementOr(op.getInput(), source,
                             emitNumber(builder, builder.getF32Type(), padding));
  }

  Value emitMaxPool(ElementEmitter &emitter, nn::MaxPoolOp op, Value result, ArrayRef<Index> point,
                    ArrayRef<Index> window) {
    Value largest = running[op.getResult()];
    if (!candidate) {
      candidate =
          windowElement(emitter, op, point, window, -std::numeric_limits<double>::infinity());
      // A NaN wins and then stays.
      Value larger = builder.create<arith::CmpFOp>(arith::CmpFPredicate::UGT, candidate, largest);
      wins = builder.create<arith::AndIOp>(
          larger, builder.create<arith::CmpFOp>(arith::CmpFPredicate::ORD, largest, largest));
    }
    Value winner = result == op.getResult() ? candidate : emitter.position(window, op.getSize());
    return builder.create<arith::SelectOp>(wins, winner, running[result]);
  }

  Value createInitial(Value result) {
    Type type = nn::elementTypeOf(result);
    Value empty = builder.create<tensor::EmptyOp>(nn::shapeOf(result), type);
    Operation *op = result.getDefiningOp();
    if (!reduces(op))
      return empty;
    nn::Combiner combiner = nn::Combiner::Sum;
    if (auto reduce = dyn_cast<nn::ReduceOp>(op))
      combiner = reduce.getCombiner();
    else if (isa<nn::MaxPoolOp>(op) && type.isF32())
      combiner = nn::Combiner::Max;
    Value identity = builder.create<arith::ConstantOp>(nn::identityOf(combiner, type));
    return builder.create<linalg::FillOp>(identity, empty).getResult(0);
  }

  linalg::GenericOp createGeneric(ArrayRef<ElementEmitter::Operand> operands, Region &region) {
    AffineMap identity = builder.getMultiDimIdentityMap(nest.extents.size());
    SmallVector<Value> inputs, initials;
    SmallVector<AffineMap> maps;
    for (const ElementEmitter::Operand &operand : operands) {
      inputs.push_back(operand.tensor);
      maps.push_back(operand.map);
    }
    // linalg takes the extent of each loop from an operand, and a window may have none.
    if (!nest.reduced.empty()) {
      inputs.push_back(builder.create<tensor::EmptyOp>(nest.extents, builder.getI1Type()));
      maps.push_back(identity);
      region.addArgument(builder.getI1Type(), kernel.getLoc());
    }
    for (Value result : results) {
      initials.push_back(createInitial(result));
      maps.push_back(reduces(result.getDefiningOp()) ? identity.dropResults(nest.reduced)
                                                     : identity);
      BlockArgument early = region.getArgument(0);
      early.replaceAllUsesWith(region.addArgument(early.getType(), early.getLoc()));
      region.eraseArgument(0);
    }
    SmallVector iterators(nest.extents.size(), utils::IteratorType::parallel);
    for (int64_t loop : nest.reduced)
      iterators[loop] = utils::IteratorType::reduction;
    auto generic = builder.create<linalg::GenericOp>(ValueRange(initials).getTypes(), inputs,
                                                     initials, maps, iterators);
    generic.getRegion().takeBody(region);
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*generic.getBody())))
      if (isOpTriviallyDead(&op))
        op.erase();
    return generic;
  }

  Region &kernel;
  Operation *terminator;
  SmallVector<Value> results;
  LoopNest nest;
  nn::Builder builder;
  DenseMap<Value, Value> running;
  Value candidate, wins; ///< What the two results of a max pooling share.
};

struct LowerToLinalg : impl::LowerToLinalgBase<LowerToLinalg> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    for (exec::StageOp stage : kernel.getOps<exec::StageOp>())
      KernelLowering(stage.getRegion()).run();
    if (exec::isKernel(kernel) && !exec::isCombined(kernel) && !exec::hasStages(kernel))
      KernelLowering(kernel.getBody()).run();
  }
};

} // namespace
} // namespace mlc
