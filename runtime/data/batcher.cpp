#include "runtime/data/batcher.h"

#include "runtime/data/shuffle.h"
#include "runtime/data/valid_rows.h"

#include <algorithm>

namespace mlc::data {

Batcher::Batcher(RowRange range, const abi::Model &model, std::optional<uint64_t> seed,
                 Cursor start, RowShare share)
    : range(range), batchSize(model.batchSize), seed(seed), start(start), share(share),
      order(seed ? range.size() : 0), rows(batchSize),
      stager(
          model, [this](int64_t number, Batch &batch) { fill(number, batch); },
          range.source->decodes()) {}

Cursor Batcher::startOf(int64_t number) const {
  int64_t leftInFirstPass = (range.size() - start.row + batchSize - 1) / batchSize;
  if (number < leftInFirstPass)
    return {start.pass, start.row + number * batchSize};
  number -= leftInFirstPass;
  return {start.pass + 1 + number / batchesPerPass(), number % batchesPerPass() * batchSize};
}

void Batcher::fill(int64_t number, Batch &batch) {
  auto [pass, first] = startOf(number);
  if (seed && pass != shuffledPass) {
    shuffleRows(order, *seed, pass);
    shuffledPass = pass;
  }
  batch.rows = std::min(batchSize, range.size() - first);
  batch.isPartial = share.end != RowShare().end;
  auto [begin, end] = validRows(batch, share);
  for (int64_t i = begin; i < end; ++i)
    rows[i] = range.begin + (seed ? order[first + i] : first + i);
  range.source->gather(std::span(rows).subspan(begin, end - begin), begin, batch);
}

} // namespace mlc::data
