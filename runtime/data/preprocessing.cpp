#include "runtime/data/preprocessing.h"

#include "runtime/data/input_kind.h"
#include "runtime/data/valid_rows.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <tuple>

namespace mlc::data {
namespace {

/// How an input's colours lie in memory: [pixels, 3] or, channels first, [3, pixels].
struct Colours {
  explicit Colours(const abi::Shape &shape) : pixels(abi::elementCount(shape) / 3) {
    if (shape.back() != 3) {
      pixelStride = 1;
      channelStride = pixels;
    }
  }

  int64_t pixels, pixelStride = 3, channelStride = 1;
};

bool takes(ImageMode mode, const abi::Input &input) {
  const abi::Shape &shape = input.rowShape;
  if (!takesFeatures(input) || shape.size() < 2)
    return false;
  return mode == ImageMode::Tf || (shape.size() >= 3 && (shape.back() == 3 || shape.front() == 3));
}

/// The figures are ImageNet's statistics, as `keras.applications` has them.
void preprocessImage(ImageMode mode, Colours colours, std::span<float> image) {
  if (mode == ImageMode::Tf) {
    for (float &value : image)
      value = value / 127.5F - 1;
    return;
  }
  for (int64_t pixel = 0; pixel < colours.pixels; ++pixel) {
    float *red = &image[pixel * colours.pixelStride], *green = red + colours.channelStride,
          *blue = green + colours.channelStride;
    std::tie(*red, *green, *blue) =
        mode == ImageMode::Caffe
            ? std::tuple(*blue - 103.939F, *green - 116.779F, *red - 123.68F)
            : std::tuple((*red / 255 - 0.485F) / 0.229F, (*green / 255 - 0.456F) / 0.224F,
                         (*blue / 255 - 0.406F) / 0.225F);
  }
}

constexpr std::array kModeNames = {"none", "caffe", "tf", "torch"};

} // namespace

const char *nameOf(ImageMode mode) { return kModeNames[static_cast<size_t>(mode)]; }

ImageMode parseImageMode(std::string_view name) {
  auto found = std::find(kModeNames.begin(), kModeNames.end(), toLower(name));
  if (found == kModeNames.end())
    throw InputError(std::format("--preprocess takes caffe, tf, torch or none, not '{}'", name));
  return static_cast<ImageMode>(found - kModeNames.begin());
}

void Preprocessing::check(const abi::Model &model) const {
  if (!std::isnormal(static_cast<float>(scale)))
    throw InputError(std::format("the scale must be a float32 other than 0, but is {}", scale));
  if (scale != 1 && std::ranges::none_of(model.inputs, takesFeatures))
    throw InputError("there is nothing to scale: the model's inputs are all integer ids");
  auto isImage = [&](const abi::Input &input) { return takes(imageMode, input); };
  if (imageMode != ImageMode::None && std::ranges::none_of(model.inputs, isImage))
    throw InputError(std::format("--preprocess {} is for images{}, and no input takes those",
                                 nameOf(imageMode),
                                 imageMode == ImageMode::Tf ? "" : " with three channels"));
}

void Preprocessing::apply(const abi::Model &model, Batch &batch, RowShare share) const {
  auto [begin, end] = validRows(batch, share);
  auto factor = static_cast<float>(scale);
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    const abi::Input &input = model.inputs[i];
    int64_t width = abi::elementCount(input.rowShape);
    std::span<float> values = batch.inputs[i].as<float>();
    if (scale != 1 && takesFeatures(input))
      for (float &value : values.subspan(begin * width, (end - begin) * width))
        value *= factor;
    if (imageMode != ImageMode::None && takes(imageMode, input))
      for (int64_t row = begin; row < end; ++row)
        preprocessImage(imageMode, Colours(input.rowShape), values.subspan(row * width, width));
  }
}

} // namespace mlc::data
