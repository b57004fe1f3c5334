// Device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace mlc::sim {

/// Zeroed host memory that costs nothing until it is touched. Throws `std::bad_alloc`.
std::shared_ptr<std::byte[]> mapPages(size_t bytes);

struct Allocation {
  static constexpr size_t kChunkBytes = 512;

  int device;
  uint64_t address;
  size_t bytes;
  /// Null once it is freed. Holds the data, then a state for each byte, then one for each chunk.
  std::shared_ptr<std::byte[]> pages;

  bool holds(uint64_t first, size_t count) const {
    return first - address < bytes && count <= bytes - (first - address);
  }
  std::byte *data() const { return pages.get(); }
  uint8_t *byteStates() const { return reinterpret_cast<uint8_t *>(data() + bytes); }
  uint8_t *chunkStates() const { return byteStates() + bytes; }
};

/// Addresses lie where the host has nothing mapped, far apart, and are never used twice.
class Heap {
public:
  uint64_t allocate(int device, size_t bytes);
  void free(uint64_t address);
  void freeAll(int device);
  size_t usedBytes(int device) const;

  bool isDeviceAddress(uint64_t address) const { return address >= kFirst && address < next; }
  /// Throws a `Fault` unless the range is inside a live allocation of `device`.
  const Allocation &find(uint64_t address, size_t bytes, int device) const;

private:
  static constexpr uint64_t kFirst = uint64_t(1) << 45, kGap = 64 << 20;

  std::map<uint64_t, Allocation> allocations;
  uint64_t next = kFirst;
};

} // namespace mlc::sim
