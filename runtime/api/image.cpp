#include "runtime/api/image.h"

#include "runtime/api/boundary.h"

namespace mlc::api {

const abi::Image &codeOf(const mlc_model_image *image) {
  const char *linkedWith = required(image, "image")->runtimeId, *own = mlc_runtime_id;
  if (linkedWith && own && std::string_view(linkedWith) != own)
    throw InputError("the model's library and the one whose functions were called come from "
                     "different builds of mlc; compile both with the same mlc, or open each with "
                     "dlopen and take its own functions from dlsym");
  return *image->code;
}

} // namespace mlc::api
