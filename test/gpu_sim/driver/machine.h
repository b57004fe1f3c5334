// The driver's state, and what every one of its functions goes through.
#pragma once

#include "test/gpu_sim/driver/settings.h"
#include "test/gpu_sim/driver/stream.h"
#include "test/gpu_sim/driver/text.h"

#include <utility>

namespace mlc::sim {

/// A mistake in the program. It ends the process, unless GPU_SIM_RETURN_MISUSE asks for the code.
[[noreturn]] void misuse(CUresult code, const std::string &message);

/// What a pointer argument points to.
template <typename T>
T &deref(T *pointer) {
  if (!pointer)
    misuse(CUDA_ERROR_INVALID_VALUE, "a pointer argument is null");
  return *pointer;
}

/// Reports the misuse if `flags` has a bit that `known` lacks.
void checkFlags(uint64_t flags, uint64_t known);

/// A value that is never given out twice, and that nothing can dereference.
uintptr_t newHandle();

template <typename Handle, typename Object>
class Handles {
public:
  explicit Handles(const char *noun) : noun(noun) {}

  Handle add(Object object) {
    auto handle = reinterpret_cast<Handle>(newHandle());
    objects[handle] = std::make_shared<Object>(std::move(object));
    return handle;
  }

  /// Keep the result for as long as the mutex may be released.
  std::shared_ptr<Object> at(Handle handle) const {
    auto found = objects.find(handle);
    if (found == objects.end())
      misuse(CUDA_ERROR_INVALID_HANDLE, concat("the ", noun, " is destroyed, or never was one"));
    return found->second;
  }

  std::shared_ptr<Object> at(Handle handle, int device) const {
    auto object = at(handle);
    if (object->device != device)
      misuse(CUDA_ERROR_INVALID_HANDLE, concat("wrong context: the ", noun, " belongs to GPU ",
                                               object->device, ", not to GPU ", device));
    return object;
  }

  void destroy(Handle handle) {
    at(handle);
    objects.erase(handle);
  }

  void destroyAll(int device) {
    std::erase_if(objects, [&](const auto &entry) { return entry.second->device == device; });
  }

  auto begin() const { return objects.begin(); }
  auto end() const { return objects.end(); }

private:
  const char *noun;
  std::map<Handle, std::shared_ptr<Object>> objects;
};

/// A visible GPU, with its primary context.
struct Device {
  int slot; ///< Its number among all GPUs, hidden ones included.
  CUcontext context = reinterpret_cast<CUcontext>(newHandle());
  int retains = 0;
  int streams = 0;
  CUstream legacyStream = nullptr;
  std::map<std::thread::id, CUstream> threadStreams;
};

namespace ptx {
class Kernel;
class Module;
} // namespace ptx

struct Module {
  int device;
  std::shared_ptr<const ptx::Module> code;
  std::map<std::string, CUfunction> functions;
};

struct Function {
  int device;
  std::string name;
  std::shared_ptr<const ptx::Kernel> kernel;
  int maxDynamicSharedBytes;
  bool isLoaded = false;
};

struct GraphExec {
  int device;
  Graph graph;
  std::vector<size_t> lanes; ///< The scheduler's, for each of the graph's.
  Clock launches;
};

struct PinnedMemory {
  int device;
  std::span<std::byte> bytes;
  std::shared_ptr<std::byte[]> pages;
};

struct Machine {
  std::mutex mutex;
  bool isInitialized = false;
  std::vector<Device> devices;

  Heap heap;
  std::map<const std::byte *, std::shared_ptr<PinnedMemory>> pinned;
  std::vector<PinnedMemory> freedPinned; ///< Kept mapped, so that no address is used twice.
  Transfers transfers;
  Scheduler scheduler{mutex, heap, transfers};

  Handles<CUstream, Stream> streams{"stream"};
  Handles<CUevent, Event> events{"event"};
  Handles<CUmodule, Module> modules{"module"};
  Handles<CUfunction, Function> functions{"function"};
  Handles<CUgraph, Graph> graphs{"graph"};
  Handles<CUgraphExec, GraphExec> graphExecs{"executable graph"};

  Device &device(CUdevice ordinal);
  /// The device of a context that is retained.
  int deviceOf(CUcontext context) const;
  int current() const;
  /// A stream of `device`. The special handles name that device's.
  std::shared_ptr<Stream> stream(CUstream handle, int device);
  /// A stream of the current context.
  std::shared_ptr<Stream> stream(CUstream handle) { return stream(handle, current()); }
  /// For the calls that work whatever context is current.
  std::shared_ptr<Stream> anyStream(CUstream handle);
  /// For calls that allocate, free or load. These can wait for every GPU in the process.
  void stallOnAllDevices();
  /// Its copies must have run.
  void unpin(const std::byte *address);
};

Machine &machine();

struct ThreadState {
  std::vector<CUcontext> contexts;
  const char *function = nullptr; ///< The one that it is in.
};

ThreadState &thisThread();

/// Runs `body` as the function `name`, with the machine locked, and reports what it throws.
CUresult guarded(const char *name, const std::function<CUresult(Machine &)> &body);

/// The same for one of CUDA's own functions, which is logged. `body` may return nothing.
template <typename Body>
CUresult api(Body body, const char *name = __builtin_FUNCTION()) {
  logCall(name, currentDevice());
  return guarded(name, [&](Machine &m) {
    if constexpr (std::is_void_v<decltype(body(m))>) {
      body(m);
      return CUDA_SUCCESS;
    } else {
      return body(m);
    }
  });
}

/// cuMemAlloc for cuMemAlloc_v2.
std::string_view withoutVersion(std::string_view function);

} // namespace mlc::sim
