#pragma once

#include "runtime/data/row_source.h"
#include "runtime/engine/stager.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace mlc::data {

/// Rows [begin, end) of a source.
struct RowRange {
  RowSource *source = nullptr;
  int64_t begin = 0, end = 0;

  static RowRange all(RowSource &source) { return {&source, 0, source.rows()}; }
  int64_t size() const { return end - begin; }
};

/// A place in the endless series of passes over some rows.
struct Cursor {
  int64_t pass = 0;
  int64_t row = 0; ///< How far into the pass's order.
};

/// Cuts rows into an endless series of batches, one pass after another. The last batch of a pass
/// may be short. A batch is a function of its number and of the place where batch 0 starts.
class Batcher {
public:
  /// With a seed, each pass has an order of its own. Without, the rows keep theirs.
  Batcher(RowRange range, const abi::Model &model, std::optional<uint64_t> seed = std::nullopt,
          Cursor start = {}, RowShare share = {});

  int64_t batchesPerPass() const { return (range.size() + batchSize - 1) / batchSize; }

  Cursor startOf(int64_t number) const;

  /// Valid until the next call. If a loop goes on to batches below `end`, the next is staged, and
  /// nothing else may use the source until the loop is over.
  Batch &load(int64_t number, int64_t end = 0) { return stager.take(number, end); }

private:
  void fill(int64_t number, Batch &batch);

  RowRange range;
  int64_t batchSize;
  std::optional<uint64_t> seed;
  Cursor start;
  RowShare share;
  int64_t shuffledPass = -1;
  std::vector<int64_t> order; ///< Of `shuffledPass`, counted from the range's beginning.
  std::vector<int64_t> rows;  ///< Of the batch that is being filled.
  Stager stager;
};

} // namespace mlc::data
