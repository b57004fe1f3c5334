// What the program needs around each call of the C API.
#pragma once

#include "tools/program/arguments.h"

#include <algorithm>

namespace mlc::program {

inline void check(mlc_status status) {
  if (status != MLC_OK)
    throw Failure(status, mlc_error_message());
}

inline std::vector<const char *> pointersTo(const std::vector<std::string> &texts) {
  std::vector<const char *> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), [](const auto &text) { return text.c_str(); });
  return pointers;
}

inline const char *textOrNull(const std::optional<std::string> &text) {
  return text ? text->c_str() : nullptr;
}

} // namespace mlc::program
