#pragma once

#include "runtime/data/schema.h"
#include "runtime/engine/engine.h"

namespace mlc::data {

/// The modes of `preprocess_input` in `keras.applications`.
enum class ImageMode : uint8_t { None, Caffe, Tf, Torch };
const char *nameOf(ImageMode mode);
/// Throws `InputError` for an unknown name.
ImageMode parseImageMode(std::string_view name);

/// What is done to inputs on their way into the model. Weights are only right together with the
/// preprocessing that they were trained with, so it is saved and loaded with them.
struct Preprocessing {
  double scale = 1; ///< Multiplies the float inputs. Integer inputs are ids, and stay as they are.
  ImageMode imageMode = ImageMode::None; ///< Follows the scale.
  Schema schema;                         ///< The readers of the data apply this part.

  bool operator==(const Preprocessing &) const = default;

  /// Throws `InputError` if it makes no sense for `model`.
  void check(const abi::Model &model) const;
  void apply(const abi::Model &model, Batch &batch, RowShare share = {}) const;
};

/// All but the scale, as the JSON that weights and checkpoints store. Empty if there is nothing.
std::string describeBeyondScale(const Preprocessing &preprocessing);
/// Throws `InputError`, about `origin`, unless `described` is such a text.
Preprocessing parsePreprocessing(double scale, std::string_view described,
                                 const std::string &origin);

} // namespace mlc::data
