#include "runtime/data/class_weights.h"

#include "runtime/data/valid_rows.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace mlc::data {

ClassWeights::ClassWeights(const std::map<int64_t, float> &weights, const abi::Model &model) {
  if (model.outputs.size() != 1)
    throw InputError("class weights need a model with one output; use a 'sample_weight' array");
  const abi::Output &output = model.outputs.front();
  int64_t units = output.rowShape.empty() ? 1 : output.rowShape.back();
  kind = output.targetKind;
  labelWidth = kind == abi::TargetKind::ClassIds ? 1 : units;
  labelsPerRow = abi::elementCount(output.targetRowShape) / labelWidth;
  if (labelsPerRow != abi::elementCount(output.lossRowShape))
    throw InputError(std::format("class weights cannot be used with the loss of output '{}', which "
                                 "does not keep its labels apart",
                                 output.name));

  table.assign(std::max<int64_t>(units, 2), 1);
  for (auto [label, weight] : weights) {
    if (label < 0 || label >= std::ssize(table))
      throw InputError(
          std::format("there is a weight for class {}, but output '{}' has {} classes, "
                      "numbered 0 to {}",
                      label, output.name, table.size(), table.size() - 1));
    if (!std::isfinite(weight) || weight < 0)
      throw InputError(
          std::format("the weight of class {} must be 0 or more, but is {}", label, weight));
    table[label] = weight;
  }
}

/// -1 for a target that is no class.
int64_t ClassWeights::classOf(const HostBuffer &targets, int64_t label) const {
  if (kind == abi::TargetKind::ClassIds)
    return targets.as<int32_t>()[label];
  std::span<float> values = targets.as<float>().subspan(label * labelWidth, labelWidth);
  if (labelWidth > 1)
    return std::ranges::max_element(values) - values.begin();
  float rounded = std::nearbyint(values.front());
  return rounded == 0 || rounded == 1 ? static_cast<int64_t>(rounded) : -1;
}

void ClassWeights::apply(Batch &batch, RowShare share) const {
  auto [begin, end] = validRows(batch, share);
  std::span<float> weights = batch.sampleWeights.front().as<float>();
  for (int64_t label = begin * labelsPerRow; label < end * labelsPerRow; ++label) {
    int64_t index = classOf(batch.targets.front(), label);
    weights[label] = index < 0 || index >= std::ssize(table) ? 1 : table[index];
  }
}

} // namespace mlc::data
