#pragma once

#include "compiler/link/installation.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace mlc {

inline constexpr const char *kInitialWeightsSymbol = "mlc_initial_weights";

/// All of a program that comes from its model.
struct ModelCode {
  std::string object;
  std::string_view initialWeights; ///< If there are any, `object` refers to them by their symbol.
};

// These link inside this process. What they write will look for its libraries in `runPath`.

/// A model with the runtime and its `main`.
void linkExecutable(const ModelCode &model, const std::filesystem::path &output,
                    const std::filesystem::path &runPath);

/// A model with the runtime. It exports the C API, and its image as `imageFunction`.
void linkLibrary(const ModelCode &model, const std::string &soname,
                 const std::string &imageFunction, const std::filesystem::path &output,
                 const std::filesystem::path &runPath);

} // namespace mlc
