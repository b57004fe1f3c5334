// Copying and filling memory. Which calls wait follows CUDA's "API synchronization behavior": a
// call without "Async" uses the legacy stream, and may still return before the device has the data.
#include "test/gpu_sim/driver/machine.h"

#include <cstring>

using namespace mlc::sim;

namespace {

using enum Transfer::Direction;

/// One call, on the stream that it names if it is asynchronous.
class Call {
public:
  Call(Machine &m, std::optional<CUstream> handle)
      : m(m), isAsync(handle), stream(m.stream(handle.value_or(CU_STREAM_LEGACY))),
        name(withoutVersion(thisThread().function)) {
    if (!isAsync)
      forbidInCapture();
  }

  void upload(CUdeviceptr to, const void *from, size_t bytes) {
    if (bytes == 0)
      return;
    checkRange(to, bytes);
    std::span host = hostRange(from, bytes);
    std::weak_ptr pinned = findPinned(host);
    if (pinned.expired()) {
      if (!isAsync)
        wait();
      return submit([to, data = std::vector(host.begin(), host.end())](Memory &memory) {
        std::memcpy(memory.write(to, data.size()), data.data(), data.size());
      });
    }
    stream->submit([=, &m = m, name = name](const Position &position) {
      checkStillPinned(pinned);
      auto run = [=, &m, transfer = m.transfers.begin(Upload, host, position)](Memory &memory) {
        std::byte *target = memory.write(to, bytes);
        std::lock_guard lock(m.mutex);
        m.transfers.prepareUpload(*transfer);
        std::memcpy(target, transfer->data.data(), bytes);
      };
      return Task{.name = name, .run = run};
    });
    if (!isAsync)
      wait();
  }

  void download(void *to, CUdeviceptr from, size_t bytes) {
    if (bytes == 0)
      return;
    checkRange(from, bytes);
    std::span host = hostRange(to, bytes);
    std::weak_ptr pinned = findPinned(host);
    bool isPageable = pinned.expired();
    stream->submit([=, &m = m, name = name](const Position &position) {
      if (!isPageable)
        checkStillPinned(pinned);
      auto run = [=, transfer = m.transfers.begin(Download, host, position)](Memory &memory) {
        const std::byte *source = memory.read(from, bytes);
        transfer->data.assign(source, source + bytes);
      };
      return Task{.name = name, .run = run};
    });
    if (!isAsync || isPageable)
      wait();
  }

  void copyOnDevice(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    if (bytes == 0)
      return;
    checkRange(to, bytes);
    checkRange(from, bytes);
    if (to < from + bytes && from < to + bytes)
      misuse(CUDA_ERROR_INVALID_VALUE, "the source and the target overlap");
    submit([=](Memory &memory) {
      const std::byte *source = memory.read(from, bytes);
      std::memcpy(memory.write(to, bytes), source, bytes);
    });
  }

  template <typename T>
  void fill(CUdeviceptr to, T value, size_t count) {
    if (count == 0)
      return;
    if (to % sizeof(T) != 0)
      misuse(CUDA_ERROR_INVALID_VALUE, concat("the address is not a multiple of ", sizeof(T)));
    size_t bytes = std::min(count, SIZE_MAX / sizeof(T)) * sizeof(T);
    checkRange(to, bytes);
    submit([=](Memory &memory) {
      std::fill_n(reinterpret_cast<T *>(memory.write(to, bytes)), count, value);
    });
  }

private:
  void checkRange(CUdeviceptr address, size_t bytes) const {
    m.heap.find(address, bytes, stream->device);
  }

  std::span<std::byte> hostRange(const void *address, size_t bytes) const {
    if (!address || m.heap.isDeviceAddress(reinterpret_cast<uint64_t>(address)))
      misuse(CUDA_ERROR_INVALID_VALUE, "the host's address is null, or is a device's");
    return {static_cast<std::byte *>(const_cast<void *>(address)), bytes};
  }

  /// Null for pageable memory.
  std::shared_ptr<PinnedMemory> findPinned(std::span<std::byte> host) const {
    if (auto above = m.pinned.upper_bound(host.data()); above != m.pinned.begin()) {
      const auto &[first, pinned] = *std::prev(above);
      size_t offset = host.data() - first, size = pinned->bytes.size();
      if (offset < size && host.size() > size - offset)
        throw Fault(concat("out of bounds: ", host.size(), " bytes at offset ", offset,
                           " of a pinned buffer of ", size, " bytes"));
      if (offset < size)
        return pinned;
    }
    for (const PinnedMemory &freed : m.freedPinned)
      if (size_t(host.data() - freed.bytes.data()) < freed.bytes.size())
        throw Fault("use after free: the pinned buffer has been freed");
    if (stream->capture)
      stream->capture->violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                               "a copy with pageable memory is synchronous, so unfit for capture");
    return nullptr;
  }

  static void checkStillPinned(const std::weak_ptr<PinnedMemory> &pinned) {
    if (pinned.expired())
      fail("use after free: a graph copies with a pinned buffer that has been freed");
  }

  void submit(std::function<void(Memory &)> run) {
    Task task{.name = isAsync ? name : name + " (which returns before it is done)",
              .run = std::move(run)};
    stream->submit([task = std::move(task)](const Position &) { return task; });
  }

  void wait() { m.scheduler.wait(name.c_str(), stream->tailForHost()); }

  Machine &m;
  bool isAsync;
  std::shared_ptr<Stream> stream;
  std::string name;
};

constexpr std::nullopt_t kSynchronous = std::nullopt;

} // namespace

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  return api([&](Machine &m) { Call(m, kSynchronous).upload(to, from, bytes); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return api([&](Machine &m) { Call(m, stream).upload(to, from, bytes); });
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  return api([&](Machine &m) { Call(m, kSynchronous).download(to, from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return api([&](Machine &m) { Call(m, stream).download(to, from, bytes); });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return api([&](Machine &m) { Call(m, kSynchronous).copyOnDevice(to, from, bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return api([&](Machine &m) { Call(m, stream).copyOnDevice(to, from, bytes); });
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return api([&](Machine &m) { Call(m, kSynchronous).fill(to, value, count); });
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return api([&](Machine &m) { Call(m, kSynchronous).fill(to, value, count); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return api([&](Machine &m) { Call(m, stream).fill(to, value, count); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return api([&](Machine &m) { Call(m, stream).fill(to, value, count); });
}
