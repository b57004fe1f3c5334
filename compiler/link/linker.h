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

/// Links a model with the runtime and its `main`, inside this process. The program
/// will look for its libraries in `runPath`.
void linkExecutable(const ModelCode &model, const std::filesystem::path &output,
                    const std::filesystem::path &runPath = libraryFolder());

} // namespace mlc
