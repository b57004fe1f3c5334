#include "runtime/data/array_source.h"

#include "runtime/data/gather_into.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <format>

namespace mlc::data {
namespace {

class ArraySource final : public RowSource {
public:
  ArraySource(const ModelArrays &arrays, const abi::Model &model) {
    auto aligned = [&](const Array &array) {
      checkRows(array, arrays.inputs.front());
      return array;
    };
    for (size_t i = 0; i < arrays.inputs.size(); ++i)
      inputs.push_back(bindInput(aligned(arrays.inputs[i]), model.inputs[i]));
    for (size_t i = 0; i < arrays.targets.size(); ++i) {
      targets.push_back(bindTarget(aligned(arrays.targets[i]), model.outputs[i]));
      if (arrays.sampleWeight)
        sampleWeights.push_back(bindSampleWeight(aligned(*arrays.sampleWeight), model.outputs[i]));
    }
  }

  int64_t rows() const override { return inputs.front().array.rows(); }

  bool hasSampleWeights() const override { return !sampleWeights.empty(); }

  void gather(std::span<const int64_t> rows, int64_t first, Batch &batch) override {
    gatherInto(batch.inputs, first, inputs, rows);
    gatherInto(batch.targets, first, targets, rows);
    gatherInto(batch.sampleWeights, first, sampleWeights, rows);
  }

private:
  static void checkRows(const Array &array, const Array &first) {
    if (array.shape.empty())
      throw InputError(array.origin + " is a single number, but should have an axis of rows");
    if (array.rows() == 0)
      throw InputError(array.origin + " has no rows");
    if (array.rows() != first.rows())
      throw InputError(std::format("{} has {}, but {} has {}", array.origin,
                                   formatCount(array.rows(), "row"), first.origin, first.rows()));
  }

  std::vector<Column> inputs, targets, sampleWeights;
};

} // namespace

std::unique_ptr<RowSource> makeArraySource(const ModelArrays &arrays, const abi::Model &model) {
  return std::make_unique<ArraySource>(arrays, model);
}

} // namespace mlc::data
