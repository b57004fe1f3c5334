// Which windows a kernel unrolls, so that they fuse like element-wise ops.
#pragma once

#include "dialects/nn/ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlc {

/// How many places a convolution's window has.
inline int64_t tapCount(const nn::Convolution &conv) {
  return nn::elementCount(nn::ShapeRef(conv.filter).drop_back(2));
}

/// Whether each filter sees one channel, through a window that is small enough to be unrolled.
inline bool isGenerated(const nn::Convolution &conv) {
  // Over a single channel the filters share their input, which a library makes better use of.
  constexpr int64_t kMaxTaps = 49, kMaxTapsOverOneChannel = 25;
  return conv.filter.end()[-2] == 1 &&
         tapCount(conv) <= (conv.input.back() == 1 ? kMaxTapsOverOneChannel : kMaxTaps);
}

/// The convolution of an `nn.conv` or `nn.conv_input_grad` that a kernel can compute as it stands.
inline std::optional<nn::Convolution> asDepthwise(mlir::Operation *op) {
  std::optional<nn::Convolution> conv;
  if (auto forward = llvm::dyn_cast<nn::ConvOp>(op))
    conv = forward.getConvolution();
  else if (auto backward = llvm::dyn_cast<nn::ConvInputGradOp>(op))
    conv = backward.getConvolution();
  return conv && isGenerated(*conv) && conv->input.back() == conv->output.back() ? conv
                                                                                 : std::nullopt;
}

/// Along each spatial axis, how many windows may cover one element of the result.
inline nn::Shape coveringWindows(nn::UnpoolOp op) {
  nn::Shape counts;
  for (auto [size, stride] : llvm::zip_equal(op.getSize(), op.getStrides()))
    counts.push_back(llvm::divideCeilSigned(size, stride));
  return counts;
}

inline bool isUnrolled(nn::UnpoolOp op) { return nn::elementCount(coveringWindows(op)) <= 9; }

/// Which element of one image lies under a place of the window, as `nn.tap` describes it.
struct Tap {
  /// Leads from the output of `conv` to its input.
  Tap(const nn::Convolution &conv, llvm::ArrayRef<int64_t> place)
      : strides(conv.strides), divisors(place.size(), 1) {
    for (auto [index, dilation, padding] : llvm::zip_equal(place, conv.dilations, conv.padLow))
      offsets.push_back(index * dilation - padding);
  }
  explicit Tap(nn::TapOp op)
      : strides(op.getStrides()), offsets(op.getOffsets()), divisors(op.getDivisors()) {}

  Tap transposed() const {
    Tap back = *this;
    std::swap(back.strides, back.divisors);
    for (int64_t &offset : back.offsets)
      offset = -offset;
    return back;
  }

  llvm::SmallVector<int64_t> strides, offsets, divisors;
};

/// The places of the window, in the order of the filter's elements.
inline llvm::SmallVector<llvm::SmallVector<int64_t>> windowPlaces(nn::ShapeRef size) {
  return llvm::map_to_vector(llvm::seq(nn::elementCount(size)), [&](int64_t position) {
    return mlir::delinearize(position, mlir::computeStrides(size));
  });
}

} // namespace mlc
