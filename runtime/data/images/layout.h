#pragma once

#include "runtime/abi/model.h"
#include "runtime/support/host_buffer.h"

#include <string>
#include <string_view>

namespace mlc::data {

/// How a row of float32 holds an image: with its channels last or first, as grey values with no
/// such axis, or flat. A flat row says nothing of the size, so the image must have just its values.
class ImageLayout {
public:
  explicit ImageLayout(abi::Shape rowShape);

  /// Decodes a PNG or JPEG into the row `place` of `buffer`, with values from 0 to 255. It resizes
  /// as Keras's `image_dataset_from_directory` does: bilinear, to any proportions, not antialiased.
  void load(std::string_view file, const std::string &origin, const HostBuffer &buffer,
            int64_t place) const;

private:
  int64_t channelsFor(int64_t imageHeight, int64_t imageWidth, const std::string &origin) const;

  abi::Shape rowShape;
  int64_t height = 0, width = 0, channels = 0; ///< All 0 unless the shape is an image's.
  bool channelsFirst = false;
};

} // namespace mlc::data
