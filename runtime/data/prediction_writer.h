#pragma once

#include "runtime/abi/model.h"
#include "runtime/data/row_source.h"
#include "runtime/data/schema.h"
#include "runtime/support/host_buffer.h"
#include "runtime/support/note.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace mlc::data {

/// Writes predictions as they come. The file appears at `finish`, or not at all.
class PredictionWriter {
public:
  virtual ~PredictionWriter() = default;

  /// Takes one buffer for each of the model's outputs.
  virtual void append(const std::vector<HostBuffer> &outputs, int64_t rows) = 0;
  virtual void finish() = 0;
};

/// Chooses .npz, .npy or .csv by the suffix. All of `source`'s rows are to be appended, in order.
std::unique_ptr<PredictionWriter>
createPredictionWriter(const std::filesystem::path &path, const abi::Model &model,
                       const RowSource &source, const Schema &schema, const NoteSink &note);

} // namespace mlc::data
