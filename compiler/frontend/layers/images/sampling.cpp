#include "compiler/frontend/layers/images/sampling.h"

namespace mlc::frontend {
namespace {

/// The half keeps a rounded quotient away from whole numbers.
Tensor wrap(Tensor index, double period) {
  return index - nn::floor((index + 0.5) / period) * period;
}

Tensor roundAwayFromZero(Tensor x) {
  Tensor size = nn::floor(nn::abs(x) + 0.5);
  return nn::select(x < 0, -size, size);
}

} // namespace

Tensor foldIndex(Tensor index, int64_t length, Border border) {
  auto last = static_cast<double>(length - 1);
  if (border == Border::Wrap) {
    index = wrap(index, last + 1);
  } else if (border == Border::Reflect) {
    index = wrap(index, 2 * last + 2);
    index = nn::minimum(index, 2 * last + 1 - index);
  } else if (border == Border::Mirror && length > 1) {
    index = wrap(index, 2 * last);
    index = nn::minimum(index, 2 * last - index);
  } else if (border == Border::Constant) {
    index = nn::select(nn::abs(index - last / 2) <= last / 2, index, -1);
  } else {
    index = nn::clip(index, 0, last);
  }
  return nn::toInteger(index);
}

Tensor Sampler::sample(Tensor images, Tensor y, Tensor x) const {
  int64_t height = images.dim(1), width = images.dim(2);
  Tensor pixels = nn::reshape(images, {nn::kBatch, height * width, images.dim(3)});
  for (Tensor *position : {&y, &x})
    *position = nn::reshape(nn::broadcastTo(*position, {nn::kBatch, height, width, 1}),
                            {nn::kBatch, height * width});

  auto pixelAt = [&](Tensor row, Tensor column) {
    row = foldIndex(row, height, border);
    column = foldIndex(column, width, border);
    Tensor index = row * static_cast<double>(width) + column;
    if (border != Border::Constant)
      return nn::take(pixels, index);
    index = nn::select(nn::minimum(row, column) < 0, -1, index);
    Tensor pixel = nn::take(pixels, index);
    return nn::select(nn::expandDims(index, -1) < 0, fillValue, pixel);
  };
  if (!isBilinear) {
    Tensor row = roundAwayFromZero(y);
    return nn::reshape(pixelAt(row, roundAwayFromZero(x)), images.shape());
  }

  Tensor top = nn::floor(y), left = nn::floor(x);
  Tensor down = nn::expandDims(y - top, -1), across = nn::expandDims(x - left, -1);
  auto alongRow = [&](Tensor row) {
    Tensor first = pixelAt(row, left);
    return first + (pixelAt(row, left + 1) - first) * across;
  };
  Tensor upper = alongRow(top);
  return nn::reshape(upper + (alongRow(top + 1) - upper) * down, images.shape());
}

bool readIsBilinear(Settings &settings) {
  return settings.choice("interpolation", {"bilinear", "nearest"}) == "bilinear";
}

Sampler readSampler(Settings &settings) {
  // In the order of `Border`.
  static constexpr llvm::StringRef kModes[] = {"reflect", "mirror", "wrap", "nearest", "constant"};
  auto mode = llvm::find(kModes, settings.choice("fill_mode", kModes)) - kModes;
  return {readIsBilinear(settings), static_cast<Border>(mode), settings.number("fill_value", 0)};
}

Tensor pickAlong(Tensor x, int64_t axis, Tensor indices) {
  nn::Shape shape(nn::ShapeRef(x.shape()).take_front(axis));
  shape.push_back(indices.dim(0));
  return nn::take(x, nn::broadcastTo(indices, shape));
}

Tensor blurAlong(Tensor images, int64_t axis, Tensor deviation, int64_t radius, Tensor reach) {
  nn::Builder &builder = images.builder();
  Tensor distance = nn::abs(nn::iota(builder, {2 * radius + 1}, 0, images.elementType()) -
                            static_cast<double>(radius));
  Tensor bell = nn::exp(nn::square(distance / deviation) * -0.5);
  if (reach)
    bell = nn::select(distance <= reach, bell, 0);

  nn::Shape filter{1, 1, 1, images.dim(3)};
  filter[axis - 1] = bell.dim(0);
  nn::Axes padding{0, 0};
  padding[axis - 1] = radius;
  return nn::conv(images, nn::broadcast(bell / nn::sum(bell, 0), filter, axis - 1),
                  {{1, 1}, padding, padding}, {1, 1});
}

} // namespace mlc::frontend
