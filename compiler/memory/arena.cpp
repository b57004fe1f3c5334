#include "compiler/memory/arena.h"

#include "runtime/abi/types.h"

#include <algorithm>
#include <vector>

namespace mlc {

// Largest first, each into the lowest gap that its lifetime leaves.
int64_t packArena(std::span<Allocation> allocations, int64_t alignment) {
  std::vector<Allocation *> order;
  for (Allocation &allocation : allocations)
    order.push_back(&allocation);
  std::ranges::stable_sort(order, std::greater(), &Allocation::bytes);

  int64_t size = 0;
  std::vector<Allocation> placed; // By offset.
  for (Allocation *next : order) {
    next->offset = 0;
    for (const Allocation &other : placed) {
      if (other.last < next->first || other.first > next->last)
        continue;
      if (other.offset >= next->offset + next->bytes)
        break;
      next->offset = std::max(next->offset, abi::aligned(other.offset + other.bytes, alignment));
    }
    placed.insert(std::ranges::upper_bound(placed, next->offset, {}, &Allocation::offset), *next);
    size = std::max(size, abi::aligned(next->offset + next->bytes, alignment));
  }
  return size;
}

} // namespace mlc
