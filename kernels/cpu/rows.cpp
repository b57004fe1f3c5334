#include "kernels/cpu/rows.h"

#include <algorithm>
#include <bit>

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

  int64_t scratchBytes() const override { return int64_t{sizeof(int32_t)} << bits; }

  void run(void *const *buffers, std::byte *scratch) override {
    const auto *ids = static_cast<const int32_t *>(buffers[0]);
    const auto *rows = static_cast<const float *>(buffers[1]);
    auto *uniqueIds = static_cast<int32_t *>(buffers[2]);
    auto *sums = static_cast<float *>(buffers[3]);

    // A hash table of the position at which each id first stood.
    auto *firsts = reinterpret_cast<int32_t *>(scratch);
    uint64_t slots = uint64_t{1} << bits;
    std::fill_n(firsts, slots, -1);
    auto firstOf = [&](int32_t id) -> int32_t & {
      uint64_t slot = static_cast<uint64_t>(id) * 0x9E3779B97F4A7C15 >> (64 - bits);
      while (firsts[slot] >= 0 && ids[firsts[slot]] != id)
        slot = (slot + 1) & (slots - 1);
      return firsts[slot];
    };

    for (int64_t position = 0; position < count; ++position) {
      const float *row = rows + position * width;
      if (isInTable(ids[position])) {
        int32_t &first = firstOf(ids[position]);
        if (first < 0) {
          first = static_cast<int32_t>(position);
          uniqueIds[position] = ids[position];
          std::copy_n(row, width, sums + position * width);
          continue;
        }
        float *sum = sums + first * width;
        std::transform(sum, sum + width, row, sum, std::plus());
      }
      uniqueIds[position] = -1;
      std::fill_n(sums + position * width, width, 0);
    }
  }

private:
  /// The table stays less than half full.
  int bits = std::bit_width(static_cast<uint64_t>(count)) + 1;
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
