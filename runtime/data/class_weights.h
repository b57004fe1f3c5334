#pragma once

#include "runtime/engine/engine.h"

#include <cstdint>
#include <map>
#include <vector>

namespace mlc::data {

/// Gives each row the sample weight of its class, as Keras's `class_weight` does. A class that is
/// not listed has weight 1.
class ClassWeights {
public:
  ClassWeights(const std::map<int64_t, float> &weights, const abi::Model &model);

  void apply(Batch &batch, RowShare share = {}) const;

private:
  int64_t classOf(const HostBuffer &targets, int64_t label) const;

  abi::TargetKind kind;
  int64_t labelWidth;   ///< Elements of the targets for each label.
  int64_t labelsPerRow; ///< More than 1 for a sequence or an image of labels.
  std::vector<float> table;
};

} // namespace mlc::data
