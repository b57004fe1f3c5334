#include "test/gpu_sim/driver/machine.h"

#include <atomic>
#include <sys/mman.h>

namespace mlc::sim {
namespace {

struct Misuse {
  CUresult code;
  std::string message;
};

bool isSpecial(CUstream handle) {
  return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

} // namespace

void misuse(CUresult code, const std::string &message) { throw Misuse{code, message}; }

void checkFlags(uint64_t flags, uint64_t known) {
  if (flags & ~known)
    misuse(CUDA_ERROR_INVALID_VALUE,
           concat("the flags ", hex(flags & ~known), " are invalid, or not simulated"));
}

uintptr_t newHandle() {
  static std::atomic<uintptr_t> last = uintptr_t(1) << 44;
  return last += 16;
}

Machine &machine() {
  // Never destroyed, because programs call the driver from their own static destructors.
  static Machine &instance = *new Machine;
  return instance;
}

ThreadState &thisThread() {
  static thread_local ThreadState &state = *new ThreadState;
  return state;
}

Device &Machine::device(CUdevice ordinal) {
  if (size_t(ordinal) >= devices.size())
    misuse(CUDA_ERROR_INVALID_DEVICE, concat("there is no GPU ", ordinal));
  return devices[ordinal];
}

int Machine::deviceOf(CUcontext context) const {
  auto found = std::ranges::find(devices, context, &Device::context);
  if (found == devices.end())
    misuse(CUDA_ERROR_INVALID_CONTEXT, "that is not a context");
  if (found->retains == 0)
    misuse(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been released");
  return found - devices.begin();
}

int Machine::current() const {
  if (thisThread().contexts.empty())
    misuse(CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
  return deviceOf(thisThread().contexts.back());
}

std::shared_ptr<Stream> Machine::stream(CUstream handle, int device) {
  if (!isSpecial(handle))
    return streams.at(handle, device);
  bool isLegacy = handle != CU_STREAM_PER_THREAD;
  CUstream &special = isLegacy ? devices[device].legacyStream
                               : devices[device].threadStreams[std::this_thread::get_id()];
  if (!special)
    special = streams.add({device, isLegacy ? Stream::Kind::Legacy : Stream::Kind::Blocking});
  return streams.at(special);
}

std::shared_ptr<Stream> Machine::anyStream(CUstream handle) {
  return isSpecial(handle) ? stream(handle) : streams.at(handle);
}

void Machine::stallOnAllDevices() {
  forbidInCapture();
  scheduler.stall(thisThread().function, scheduler.issued());
}

void Machine::unpin(const std::byte *address) {
  PinnedMemory memory = *pinned.extract(address).mapped();
  transfers.finish(memory.bytes);
  madvise(memory.bytes.data(), memory.bytes.size(), MADV_DONTNEED);
  mprotect(memory.bytes.data(), memory.bytes.size(), PROT_NONE);
  freedPinned.push_back(std::move(memory));
}

std::string_view withoutVersion(std::string_view function) {
  return function.starts_with("cu") ? function.substr(0, function.find("_v")) : function;
}

CUresult guarded(const char *name, const std::function<CUresult(Machine &)> &body) {
  if (settings().isStub)
    return CUDA_ERROR_STUB_LIBRARY;
  Machine &m = machine();
  std::lock_guard lock(m.mutex);
  if (!m.isInitialized)
    return CUDA_ERROR_NOT_INITIALIZED;
  thisThread().function = name;
  Misuse found;
  try {
    return body(m);
  } catch (const std::bad_alloc &) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const Fault &fault) {
    found = {CUDA_ERROR_INVALID_VALUE, fault.what()};
  } catch (const Misuse &thrown) {
    found = thrown;
  }
  if (settings().returnsMisuse)
    return found.code;
  const char *codeName = "";
  cuGetErrorName(found.code, &codeName);
  fail(concat(withoutVersion(name), ": ", found.message, " (", codeName, ")"));
}

} // namespace mlc::sim
