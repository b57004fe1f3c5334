// Images, cut into the tiles of Winograd's method.
#pragma once

#include "kernels/cpu/products/lookahead.h"
#include "kernels/cpu/products/winograd_transforms.h"
#include "runtime/abi/types.h"

#include <algorithm>

MLC_SIMD_BEGIN
namespace winograd {

/// Counts the tiles of a batch, image by image and row by row. None spans two images.
class TileCursor {
public:
  /// `output` is [images, height, width, channels].
  TileCursor(const abi::Shape &output, int64_t tile) : height(output[1]), width(output[2]) {
    int64_t down = divideUp(height, kOutputs), across = divideUp(width, kOutputs);
    image = tile / across / down;
    y = tile / across % down * kOutputs;
    x = tile % across * kOutputs;
  }

  static int64_t count(const abi::Shape &output) {
    return output[0] * divideUp(output[1], kOutputs) * divideUp(output[2], kOutputs);
  }

  void advance() {
    if ((x += kOutputs) < width)
      return;
    x = 0;
    if ((y += kOutputs) < height)
      return;
    y = 0;
    ++image;
  }

  int64_t image, y, x; ///< Of the tile's first output.

private:
  int64_t height, width;
};

/// The addresses of a tile's pixels, by rows.
template <int Side>
struct Pixels {
  float *at[Side * Side];
};

struct Images {
  float *data;
  int64_t height, width, channels, padTop, padLeft;
  float *outside; ///< Stands for every pixel that is not in the image.

  Images(void *data, const abi::Shape &shape, float *outside, int64_t padTop = 0,
         int64_t padLeft = 0)
      : data(static_cast<float *>(data)), height(shape[1]), width(shape[2]), channels(shape[3]),
        padTop(padTop), padLeft(padLeft), outside(outside) {}

  template <int Side>
  MLC_INLINE void find(const TileCursor &tile, Pixels<Side> &pixels) const {
    int64_t top = tile.y - padTop, left = tile.x - padLeft;
    int64_t first = ((tile.image * height + top) * width + left) * channels;
#pragma unroll
    for (int y = 0; y < Side; ++y)
#pragma unroll
      for (int x = 0; x < Side; ++x)
        pixels.at[y * Side + x] = data + first + (y * width + x) * channels;
    for (int line = 0; line < Side; ++line) {
      if (top + line < 0 || top + line >= height)
        for (int x = 0; x < Side; ++x)
          pixels.at[line * Side + x] = outside;
      if (left + line < 0 || left + line >= width)
        for (int y = 0; y < Side; ++y)
          pixels.at[y * Side + line] = outside;
    }
  }

  /// The lines that the tiles after `done`, up to `last`, are the first to touch: `count` channels
  /// of them, from `first` on.
  template <int Side>
  Lookahead::Area linesAfter(const TileCursor &done, const TileCursor &last, int64_t first,
                             int64_t count) const {
    auto endOf = [&](const TileCursor &tile) {
      return (tile.image * height + std::min(tile.y - padTop + Side, height)) * width;
    };
    return {data + endOf(done) * channels + first, endOf(last) - endOf(done), count, channels};
  }
};

/// Transforms `channels` of a tile, from `first` on, into a row of each point's matrix.
template <typename Transform>
[[gnu::noinline]] void transformTile(const Pixels<Transform::kFrom> &pixels, int64_t first,
                                     int64_t channels, float *to, int64_t stride) {
  for (int64_t channel = 0; channel < channels; channel += kLanes)
    transform<Transform>(
        [&](int pixel) { return load(pixels.at[pixel] + first + channel); },
        [&](int point, Floats value) { store(to + point * stride + channel, value); });
}

} // namespace winograd
MLC_SIMD_END
