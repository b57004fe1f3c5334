#include "kernels/cpu/rows.h"

#include "kernels/cpu/team.h"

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

  /// Threads take the rows as they do in the kernel that updates them, so each stays in one cache.
  void forEachPosition(const auto &work) const {
    constexpr int64_t kLeastSharedElements = 1 << 13;
    if (count * width >= kLeastSharedElements)
      return cpu::forEachTask(count, [&](int64_t position, int64_t) { work(position); });
    for (int64_t position = 0; position < count; ++position)
      work(position);
  }

  int64_t count, width, entries;
};

class MergeRows : public RowsPlan {
public:
  using RowsPlan::RowsPlan;

  int64_t scratchBytes() const override { return (count + slots()) * int64_t{sizeof(int32_t)}; }

  void run(void *const *buffers, std::byte *scratch) override {
    const auto *ids = static_cast<const int32_t *>(buffers[0]);
    const auto *rows = static_cast<const float *>(buffers[1]);
    auto *uniqueIds = static_cast<int32_t *>(buffers[2]);
    auto *sums = static_cast<float *>(buffers[3]);

    auto *next = reinterpret_cast<int32_t *>(scratch);
    linkEqualIds(ids, uniqueIds, next, next + count);
    forEachPosition([&](int64_t position) {
      float *sum = sums + position * width;
      if (uniqueIds[position] < 0) {
        std::fill_n(sum, width, 0);
        return;
      }
      std::copy_n(rows + position * width, width, sum);
      for (int64_t later = next[position]; later >= 0; later = next[later])
        std::transform(sum, sum + width, rows + later * width, sum, std::plus());
    });
  }

private:
  int64_t slots() const { return int64_t{1} << bits; }

  /// Gives each position the `next` that has its id, or -1. `lasts` is room for a hash table of the
  /// position at which each id last stood.
  void linkEqualIds(const int32_t *ids, int32_t *uniqueIds, int32_t *next, int32_t *lasts) const {
    std::fill_n(lasts, slots(), -1);
    for (int64_t position = 0; position < count; ++position) {
      int32_t id = ids[position];
      uniqueIds[position] = next[position] = -1;
      if (!isInTable(id))
        continue;
      uint64_t slot = static_cast<uint64_t>(id) * 0x9E3779B97F4A7C15 >> (64 - bits);
      while (lasts[slot] >= 0 && ids[lasts[slot]] != id)
        slot = (slot + 1) & (slots() - 1);
      if (lasts[slot] < 0)
        uniqueIds[position] = id;
      else
        next[lasts[slot]] = static_cast<int32_t>(position);
      lasts[slot] = static_cast<int32_t>(position);
    }
  }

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
    forEachPosition([&](int64_t position) {
      if (isInTable(ids[position]))
        std::copy_n(rows + position * width, width, table + ids[position] * width);
    });
  }
};

} // namespace

std::unique_ptr<abi::Library::Plan> planRows(const abi::LibraryCall &call) {
  if (call.kind == abi::LibraryCall::Kind::MergeRows)
    return std::make_unique<MergeRows>(call);
  return std::make_unique<PutRows>(call);
}

} // namespace mlc
