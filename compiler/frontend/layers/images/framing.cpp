// Layers that give images another size.
#include "compiler/frontend/layers/images/sampling.h"
#include "compiler/frontend/layers/resizing.h"

namespace mlc::frontend {
namespace {

nn::Shape readSize(Settings &settings) {
  return {settings.count("height"), settings.count("width")};
}

bool covers(Tensor images, nn::ShapeRef size) {
  return images.dim(1) >= size[0] && images.dim(2) >= size[1];
}

Tensor fit(LayerCall &call, Tensor images, nn::ShapeRef size) {
  return resize(call, cropToProportions(images, size), size, "bilinear");
}

LayerValues resizing(LayerCall &call) {
  call.settings.ignore({"bounding_box_format"});
  return {resizeInput(call, readSize(call.settings))};
}

LayerValues centerCrop(LayerCall &call) {
  nn::Shape size = readSize(call.settings);
  return changeImages(call, [&](Tensor images) {
    if (!covers(images, size))
      return fit(call, images, size);
    for (int64_t axis : {1, 2})
      images = nn::slice(images, axis, (images.dim(axis) - size[axis - 1]) / 2, size[axis - 1]);
    return images;
  });
}

/// As in Keras, the images of a batch share one window.
LayerValues randomCrop(LayerCall &call) {
  nn::Shape size = readSize(call.settings);
  std::optional<int64_t> seed = call.settings.seed();
  return changeImages(call, [&](Tensor images) {
    if (!call.isTraining() || !covers(images, size))
      return fit(call, images, size);
    Dice dice(call.randomKey(seed));
    for (int64_t axis : {1, 2}) {
      auto places = static_cast<double>(images.dim(axis) - size[axis - 1] + 1);
      Tensor start = nn::toInteger(dice.uniform({}, {0, places}));
      images = pickAlong(images, axis, nn::iota(call.builder(), size[axis - 1], 0) + start);
    }
    return images;
  });
}

} // namespace

LayerFamily framingLayers() {
  return {{"CenterCrop", centerCrop}, {"RandomCrop", randomCrop}, {"Resizing", resizing}};
}

} // namespace mlc::frontend
