// Turns the errors of LLVM's readers into exceptions that name the file.
#pragma once

#include "llvm/Support/Error.h"

#include <filesystem>
#include <format>

namespace mlc {

inline void check(llvm::Error error, const std::filesystem::path &file) {
  if (error)
    throw std::runtime_error(
        std::format("cannot read '{}': {}", file.string(), toString(std::move(error))));
}

template <typename T>
T take(llvm::Expected<T> value, const std::filesystem::path &file) {
  check(value.takeError(), file);
  return std::move(*value);
}

} // namespace mlc
