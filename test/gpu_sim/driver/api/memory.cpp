// Allocating device memory and pinned host memory.
#include "test/gpu_sim/driver/machine.h"

using namespace mlc::sim;

namespace {

size_t freeBytes(const Machine &m) {
  return settings().memoryBytes - m.heap.usedBytes(m.current());
}

void prepareToAllocate(Machine &m, size_t bytes) {
  m.current();
  if (bytes == 0)
    misuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
  m.stallOnAllDevices();
}

void *allocatePinned(Machine &m, size_t bytes) {
  prepareToAllocate(m, bytes);
  auto pages = mapPages(bytes);
  std::span<std::byte> span(pages.get(), bytes);
  std::ranges::fill(span, std::byte{0xff});
  m.pinned[span.data()] = std::make_shared<PinnedMemory>(m.current(), span, pages);
  return span.data();
}

} // namespace

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  return api([&](Machine &m) {
    deref(free) = freeBytes(m);
    deref(total) = settings().memoryBytes;
  });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return api([&](Machine &m) {
    prepareToAllocate(m, bytes);
    if (bytes > freeBytes(m))
      return CUDA_ERROR_OUT_OF_MEMORY;
    deref(address) = m.heap.allocate(m.current(), bytes);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return api([&](Machine &m) {
    if (!address)
      return;
    m.stallOnAllDevices();
    if (m.heap.find(address, 1, m.current()).address != address)
      misuse(CUDA_ERROR_INVALID_VALUE, "the address is not the start of its allocation");
    m.heap.free(address);
  });
}

CUresult cuMemAllocHost(void **address, size_t bytes) {
  return api([&](Machine &m) { deref(address) = allocatePinned(m, bytes); });
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  return api([&](Machine &m) {
    checkFlags(flags, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_WRITECOMBINED);
    deref(address) = allocatePinned(m, bytes);
  });
}

CUresult cuMemFreeHost(void *address) {
  return api([&](Machine &m) {
    if (!address)
      return;
    m.current();
    m.stallOnAllDevices();
    if (!m.pinned.contains(static_cast<std::byte *>(address)))
      misuse(CUDA_ERROR_INVALID_VALUE, "the address is not the start of a pinned buffer");
    m.unpin(static_cast<std::byte *>(address));
  });
}
