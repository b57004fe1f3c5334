#include "compiler/lowering/windows.h"
#include "compiler/passes.h"
#include "dialects/nn/tensor.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace mlc {

#define GEN_PASS_DEF_EXPANDDEPTHWISE
#include "compiler/passes.h.inc"

namespace {

/// The shape of the input, with a channel for each filter.
nn::Shape widenedInput(const nn::Convolution &conv) {
  nn::Shape shape = conv.input;
  shape.back() = conv.output.back();
  return shape;
}

/// The same elements, with the filters of each channel on an axis of their own.
nn::Shape groupedInput(const nn::Convolution &conv) {
  nn::Shape shape = conv.input;
  shape.push_back(conv.output.back() / conv.input.back());
  return shape;
}

nn::Tensor widen(nn::Tensor x, const nn::Convolution &conv) {
  if (x.dim(-1) == conv.output.back())
    return x;
  return reshape(broadcast(x, groupedInput(conv), nn::allAxes(x)), widenedInput(conv));
}

Value expand(nn::ConvOp op, const nn::Convolution &conv, nn::Builder &builder) {
  op.getInputMutable().assign(widen({builder, op.getInput()}, conv).value());
  return op;
}

Value expand(nn::ConvInputGradOp op, const nn::Convolution &conv, nn::Builder &builder) {
  if (conv.input.back() == conv.output.back())
    return op;
  nn::Tensor wide(builder, nn::cloneWithShape(builder, op, op->getOperands(), widenedInput(conv)));
  return sum(reshape(wide, groupedInput(conv)), -1).value();
}

bool precedesInputGradient(nn::ConvFilterGradOp op) {
  return llvm::any_of(op.getOutput().getUsers(), [&](Operation *user) {
    auto sibling = dyn_cast<nn::ConvInputGradOp>(user);
    return sibling && sibling.getType() == op.getInput().getType() &&
           sibling->getBlock() == op->getBlock() && op->isBeforeInBlock(sibling);
  });
}

Value expand(nn::ConvFilterGradOp op, const nn::Convolution &conv, nn::Builder &builder) {
  bool overInput = precedesInputGradient(op);
  nn::Tensor fixed(builder, op.getOutput()), moving = widen({builder, op.getInput()}, conv);
  if (overInput)
    std::swap(fixed, moving);
  nn::Axes positions = nn::otherAxes(fixed.rank(), fixed.rank() - 1);
  nn::Tensors sums;
  for (const auto &place : windowPlaces(nn::ShapeRef(conv.filter).drop_back(2))) {
    Tap tap = overInput ? Tap(conv, place).transposed() : Tap(conv, place);
    nn::Tensor seen(builder, builder.create<nn::TapOp>(fixed.value().getType(), moving.value(),
                                                       tap.strides, tap.offsets, tap.divisors));
    sums.push_back(expandDims(sum(seen * fixed, positions), 0));
  }
  return reshape(concat(sums, 0), conv.filter).value();
}

struct ExpandDepthwise : impl::ExpandDepthwiseBase<ExpandDepthwise> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *any) {
      TypeSwitch<Operation *>(any).Case<nn::ConvOp, nn::ConvInputGradOp, nn::ConvFilterGradOp>(
          [&](auto op) {
            nn::Convolution conv = op.getConvolution();
            if (!isGenerated(conv))
              return;
            nn::Builder builder(op.getLoc(), op);
            if (Value result = expand(op, conv, builder); result != op.getResult())
              rewriter.replaceOp(op, result);
          });
    });
  }
};

} // namespace
} // namespace mlc
