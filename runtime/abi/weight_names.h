#pragma once

#include "runtime/abi/model.h"

namespace mlc::abi {

struct NamedWeight {
  std::string name; ///< "layer/kernel" or, where two would share that, the weight's path.
  size_t variable = 0;
};

/// The weights as C code knows them, in the model's order.
inline std::vector<NamedWeight> nameWeights(const Model &model) {
  auto shortName = [](const Variable &weight) { return weight.layer + "/" + weight.name; };
  std::map<std::string, int> uses;
  for (const Variable &variable : model.variables)
    ++uses[shortName(variable)];
  std::vector<NamedWeight> named;
  for (size_t i = 0; i < model.variables.size(); ++i)
    if (const Variable &weight = model.variables[i]; weight.role == Role::Weight)
      named.push_back({uses[shortName(weight)] == 1 ? shortName(weight) : weight.path, i});
  return named;
}

} // namespace mlc::abi
