#pragma once

#include "runtime/abi/program.h"
#include "runtime/api/mlc.h"

/// Every library exports the same functions, and a program that is linked with several gets those
/// of the first. So an image may reach the runtime of any mlc, and this layout never changes.
struct mlc_model_image {
  const mlc::abi::Image *code;
  const char *runtimeId = nullptr; ///< Of the runtime that it was linked with.
};

/// The linker adds this text to a library. Elsewhere its address is null.
extern "C" [[gnu::weak]] const char mlc_runtime_id[];

namespace mlc::api {

/// Throws `InputError` unless this runtime can run it.
const abi::Image &codeOf(const mlc_model_image *image);

} // namespace mlc::api
