#include "kernels/cpu/rows.h"

#include <algorithm>
#include <span>

namespace mlc {
namespace {

class RowsPlan : public abi::Library::Plan {
public:
  explicit RowsPlan(const abi::LibraryCall &call)
      : count(call.shapes[0][0]), width(call.shapes[0][1]), entries(call.shapes[1][0]) {}

protected:
  bool isInTable(int32_t id) const { return id >= 0 && id < entries; }

  int64_t count, width, entries;
};

class MergeRows : public RowsPlan {
public:
  using RowsPlan::RowsPlan;

  int64_t scratchBytes() const override { return count * int64_t{sizeof(uint64_t)}; }

  void run(void *const *buffers, std::byte *scratch) override {
    const auto *ids = static_cast<const int32_t *>(buffers[0]);
    const auto *rows = static_cast<const float *>(buffers[1]);
    auto *uniqueIds = static_cast<int32_t *>(buffers[2]);
    auto *sums = static_cast<float *>(buffers[3]);

    // The position in a key's low half makes the sort stable, without the memory that
    // std::stable_sort would allocate.
    auto *keys = reinterpret_cast<uint64_t *>(scratch), *end = keys;
    for (int64_t position = 0; position < count; ++position)
      if (isInTable(ids[position]))
        *end++ = static_cast<uint64_t>(ids[position]) << 32 | static_cast<uint64_t>(position);
    std::sort(keys, end);

    int64_t used = 0;
    for (uint64_t key : std::span(keys, end)) {
      auto id = static_cast<int32_t>(key >> 32);
      const float *row = rows + static_cast<uint32_t>(key) * width;
      if (used > 0 && uniqueIds[used - 1] == id) {
        float *sum = sums + (used - 1) * width;
        std::transform(sum, sum + width, row, sum, std::plus());
      } else {
        std::copy_n(row, width, sums + used * width);
        uniqueIds[used++] = id;
      }
    }
    std::fill(uniqueIds + used, uniqueIds + count, -1);
    std::fill(sums + used * width, sums + count * width, 0);
  }
};

class PutRows : public RowsPlan {
public:
  using RowsPlan::RowsPlan;

  int64_t scratchBytes() const override { return 0; }

  void run(void *const *buffers, std::byte *) override {
    const auto *ids = static_cast<const int32_t *>(buffers[0]);
    const auto *rows = static_cast<const float *>(buffers[1]);
    auto *table = static_cast<float *>(buffers[2]);
    for (int64_t position = 0; position < count; ++position)
      if (isInTable(ids[position]))
        std::copy_n(rows + position * width, width, table + ids[position] * width);
  }
};

} // namespace

std::unique_ptr<abi::Library::Plan> planRows(const abi::LibraryCall &call) {
  if (call.kind == abi::LibraryCall::Kind::MergeRows)
    return std::make_unique<MergeRows>(call);
  return std::make_unique<PutRows>(call);
}

} // namespace mlc
