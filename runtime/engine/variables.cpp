#include "runtime/engine/variables.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace mlc {

std::string describe(const abi::Variable &variable) {
  if (variable.role == abi::Role::Weight)
    return "'" + variable.name + "' of layer '" + variable.layer + "'";
  if (variable.role == abi::Role::RowState)
    return "a state of the stateful layer '" + variable.name + "'";
  return "'" + variable.path + "'";
}

bool isCount(const abi::Variable &variable) {
  return variable.adapts && variable.role == abi::Role::Weight &&
         variable.name == abi::kAdaptedCount;
}

bool allFinite(std::span<const float> values) {
  // Counting, unlike a search that may stop early, is vectorized.
  return std::ranges::count_if(values, [](float x) { return !std::isfinite(x); }) == 0;
}

void checkWeightsFinite(const abi::Model &model, const State &state,
                        const std::string &consequence) {
  for (size_t i = 0; i < state.size(); ++i) {
    const abi::Variable &variable = model.variables[i];
    if (variable.role == abi::Role::Weight && variable.dtype == abi::DType::F32 &&
        !allFinite(state[i].as<float>()))
      throw std::runtime_error("training diverged: " + describe(variable) +
                               " holds NaN or infinity, so " + consequence +
                               "; try a lower learning rate, or scale the inputs down");
  }
}

} // namespace mlc
