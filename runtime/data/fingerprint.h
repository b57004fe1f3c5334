#pragma once

#include "runtime/data/row_source.h"

namespace mlc::data {

/// A checksum of the rows as the model would get them. It covers them all up to 256 MiB, or 32 MiB
/// of rows that need decoding, and beyond that as many rows evenly spread.
uint32_t fingerprint(RowSource &source, const abi::Model &model);

} // namespace mlc::data
