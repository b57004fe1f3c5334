#pragma once

#include "runtime/data/column.h"
#include "runtime/support/host_buffer.h"

#include <variant>
#include <vector>

namespace mlc::data {

/// Puts `rows` of a `Column`, or of anything that gathers as one does, into a batch's buffer, from
/// its row `first` on.
template <typename Values>
void gatherInto(const HostBuffer &buffer, int64_t first, const Values &values,
                std::span<const int64_t> rows) {
  values.gather(rows, buffer.data() + first * values.batchRowBytes());
}

template <typename... Kinds>
void gatherInto(const HostBuffer &buffer, int64_t first, const std::variant<Kinds...> &values,
                std::span<const int64_t> rows) {
  std::visit([&](const auto &held) { gatherInto(buffer, first, held, rows); }, values);
}

/// Each into the buffer of its own index. Further buffers are left alone.
template <typename Values>
void gatherInto(const std::vector<HostBuffer> &buffers, int64_t first,
                const std::vector<Values> &all, std::span<const int64_t> rows) {
  for (size_t i = 0; i < all.size(); ++i)
    gatherInto(buffers[i], first, all[i], rows);
}

} // namespace mlc::data
