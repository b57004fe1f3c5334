// What the program needs around each call of the C API.
#pragma once

#include "tools/program/arguments.h"

namespace mlc::program {

inline void check(mlc_status status) {
  if (status != MLC_OK)
    throw Failure(status, mlc_error_message());
}

/// Lends texts to the API, for as long as both it and they live.
class Texts {
public:
  explicit Texts(const std::vector<std::string> &texts) {
    for (const std::string &text : texts)
      pointers.push_back(text.c_str());
  }

  operator mlc_texts() const & { return {pointers.data(), pointers.size()}; }
  operator mlc_texts() && = delete;

private:
  std::vector<const char *> pointers;
};

inline const char *textOrNull(const std::optional<std::string> &text) {
  return text ? text->c_str() : nullptr;
}

} // namespace mlc::program
