// Primary contexts, and each thread's stack of current ones.
#include "test/gpu_sim/driver/machine.h"

using namespace mlc::sim;

namespace {

void synchronize(Machine &m, int device) {
  for (const auto &[handle, stream] : m.streams)
    if (stream->device == device && stream->capture)
      stream->capture->violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                               "one of the context's streams is being captured");
  forbidInCapture();
  m.scheduler.wait(thisThread().function, m.scheduler.issuedOn(device));
}

void reset(Machine &m, int device) {
  synchronize(m, device);
  m.graphExecs.destroyAll(device);
  m.graphs.destroyAll(device);
  m.functions.destroyAll(device);
  m.modules.destroyAll(device);
  m.events.destroyAll(device);
  m.streams.destroyAll(device);
  m.devices[device].legacyStream = nullptr;
  m.devices[device].threadStreams.clear();
  m.heap.freeAll(device);
  auto isOwned = [&](const auto &entry) { return entry.second->device == device; };
  if (std::ranges::any_of(m.pinned, isOwned))
    m.stallOnAllDevices();
  for (const auto &entry : std::map(m.pinned))
    if (isOwned(entry))
      m.unpin(entry.first);
}

} // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return api([&](Machine &m) {
    deref(context) = m.device(device).context;
    ++m.device(device).retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return api([&](Machine &m) {
    if (m.device(device).retains == 0)
      misuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    if (m.device(device).retains == 1)
      reset(m, device);
    --m.device(device).retains;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return api([&](Machine &m) {
    std::vector<CUcontext> &stack = thisThread().contexts;
    // A released context may be current, as it is after the release. It just cannot be used.
    if (context && std::ranges::count(m.devices, context, &Device::context) == 0)
      misuse(CUDA_ERROR_INVALID_CONTEXT, "that is not a context");
    if (!stack.empty())
      stack.pop_back();
    if (context)
      stack.push_back(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return api([&](Machine &m) {
    m.deviceOf(context);
    thisThread().contexts.push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  return api([&](Machine &) {
    std::vector<CUcontext> &stack = thisThread().contexts;
    if (stack.empty())
      misuse(CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
    if (context)
      *context = stack.back();
    stack.pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return api([&](Machine &) {
    deref(context) = thisThread().contexts.empty() ? nullptr : thisThread().contexts.back();
  });
}

CUresult cuCtxGetDevice(CUdevice *device) {
  return api([&](Machine &m) {
    if (thisThread().contexts.empty())
      return CUDA_ERROR_INVALID_CONTEXT; // A fair way to ask whether there is one.
    deref(device) = m.current();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSynchronize() {
  return api([&](Machine &m) { synchronize(m, m.current()); });
}
