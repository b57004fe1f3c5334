#include "test/gpu_sim/driver/heap.h"

#include "test/gpu_sim/driver/text.h"
#include "test/gpu_sim/memory.h"

#include <sys/mman.h>

namespace mlc::sim {

std::shared_ptr<std::byte[]> mapPages(size_t bytes) {
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw std::bad_alloc();
  return {static_cast<std::byte *>(pages), [bytes](std::byte *first) { munmap(first, bytes); }};
}

uint64_t Heap::allocate(int device, size_t bytes) {
  // CUDA promises an alignment of 256 bytes, so there is no more than that.
  uint64_t address = next + kGap + 256;
  allocations[address] = {device, address, bytes,
                          mapPages(2 * bytes + bytes / Allocation::kChunkBytes + 1)};
  next += (bytes / kGap + 3) * kGap;
  return address;
}

void Heap::free(uint64_t address) { allocations.at(address).pages.reset(); }

void Heap::freeAll(int device) {
  for (auto &[address, allocation] : allocations)
    if (allocation.device == device)
      allocation.pages.reset();
}

size_t Heap::usedBytes(int device) const {
  size_t bytes = 0;
  for (const auto &[address, allocation] : allocations)
    if (allocation.device == device && allocation.pages)
      bytes += allocation.bytes;
  return bytes;
}

const Allocation &Heap::find(uint64_t address, size_t bytes, int device) const {
  auto above = allocations.upper_bound(address + kGap);
  if (!isDeviceAddress(address) || above == allocations.begin())
    throw Fault(concat("out of bounds: ", hex(address), " is not device memory"));
  const Allocation &nearest = std::prev(above)->second;
  const char *problem = !nearest.pages                   ? "use after free"
                        : !nearest.holds(address, bytes) ? "out of bounds"
                        : nearest.device != device       ? "wrong device"
                                                         : nullptr;
  if (problem)
    throw Fault(concat(problem, ": ", bytes, " bytes at offset ",
                       int64_t(address - nearest.address), " of an allocation of ", nearest.bytes,
                       " bytes on GPU ", nearest.device));
  return nearest;
}

} // namespace mlc::sim
