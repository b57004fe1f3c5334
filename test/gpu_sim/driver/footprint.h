// What one task reads and writes in device memory.
#pragma once

#include "test/gpu_sim/driver/heap.h"
#include "test/gpu_sim/memory.h"

#include <functional>
#include <optional>
#include <vector>

namespace mlc::sim {

struct Range {
  uint64_t begin, end;
};

/// Each list is sorted, and its ranges do not touch.
struct Footprint {
  std::vector<Range> reads, writes;
};

/// Bytes that both use and at least one writes.
std::optional<Range> findConflict(const Footprint &a, const Footprint &b);

/// Checks each access and gathers the footprint. Kernels make millions of small accesses in no
/// order, so those only mark the bytes' states, which become ranges at the end.
class TrackedMemory final : public Memory {
public:
  /// `find` is `Heap::find` for the task's device, which no other task may use meanwhile.
  explicit TrackedMemory(std::function<Allocation(uint64_t, size_t)> find)
      : find(std::move(find)) {}

  const std::byte *read(uint64_t address, size_t bytes) override;
  std::byte *write(uint64_t address, size_t bytes) override;
  Footprint finish();

private:
  struct Used {
    Allocation allocation;
    std::vector<size_t> markedChunks;

    void mark(size_t offset, size_t bytes, uint8_t state);
  };

  Used &use(uint64_t address, size_t bytes);

  std::function<Allocation(uint64_t, size_t)> find;
  std::vector<Used> used;
  Footprint footprint;
};

} // namespace mlc::sim
