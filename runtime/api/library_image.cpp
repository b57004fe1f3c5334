// Alone in its file, since only what is linked with a compiled model may refer to it.
#include "runtime/api/image.h"

/// Defined by the model's object file.
extern "C" const mlc::abi::Image mlc_image;

const mlc_model_image *mlc_library_image() {
  static const mlc_model_image kImage{&mlc_image, mlc_runtime_id};
  return &kImage;
}
