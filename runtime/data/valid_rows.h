#pragma once

#include "runtime/engine/engine.h"

#include <algorithm>

namespace mlc::data {

/// Of a short batch, a share may have few rows or none.
inline RowShare validRows(const Batch &batch, RowShare share) {
  return {std::min(share.begin, batch.rows), std::min(share.end, batch.rows)};
}

} // namespace mlc::data
