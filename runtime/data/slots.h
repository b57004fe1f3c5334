#pragma once

#include "runtime/abi/model.h"

#include <set>

namespace mlc::data {

/// Something of the model that takes an array or a feature.
struct Slot {
  std::string role; ///< "input" or "output".
  std::string name;
  std::string alias; ///< "x", "y" or empty.

  const std::string &shortName() const { return alias.empty() ? name : alias; }
};

struct Slots {
  explicit Slots(const abi::Model &model) {
    std::set<std::string> layers;
    for (const abi::Input &input : model.inputs)
      layers.insert(inputs.emplace_back("input", input.name).name);
    for (const abi::Output &output : model.outputs)
      layers.insert(outputs.emplace_back("output", output.name).name);
    // A layer's own name comes first: an output may be called "x".
    if (inputs.size() == 1 && (inputs[0].name == "x" || !layers.contains("x")))
      inputs[0].alias = "x";
    if (outputs.size() == 1 && (outputs[0].name == "y" || !layers.contains("y")))
      outputs[0].alias = "y";
  }

  /// The shortest name of each.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto *group : {&inputs, &outputs})
      for (const Slot &slot : *group)
        all.push_back(slot.shortName());
    all.push_back(sampleWeight.name);
    return all;
  }

  std::vector<Slot> inputs, outputs;
  Slot sampleWeight{.name = "sample_weight"};
};

} // namespace mlc::data
