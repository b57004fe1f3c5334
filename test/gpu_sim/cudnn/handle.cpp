// Handles, versions and errors.
#include "test/gpu_sim/cudnn/handle.h"

#include "test/gpu_sim/cudnn/real.h"
#include "test/gpu_sim/driver/exports.h"

#include <atomic>
#include <cstdio>
#include <set>
#include <thread>
#include <utility>

using namespace mlc::sim;
using namespace mlc::sim::cudnn;

std::unique_lock<std::mutex> cudnnContext::use(const char *function) {
  std::unique_lock lock(inUse, std::try_to_lock);
  if (!lock)
    fail(std::string(function) + ": two threads use one handle at once");
  device.requireCurrent(function);
  std::this_thread::yield(); // Gives another thread the time to collide.
  return lock;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  if (!handle)
    return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;
  noteUnsafeForCapture(__func__);
  static std::atomic<bool> begun, started;
  if (!started) {
    if (begun.exchange(true))
      fail("cudnnCreate: the first call must return before another thread makes one");
    real::version();
    started = true;
  }
  *handle = new cudnnContext{HandleDevice(__func__)};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  noteUnsafeForCapture(__func__);
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  if (!handle)
    return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;
  const auto lock = handle->use(__func__);
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

size_t cudnnGetVersion() {
  return numberSetting("GPU_SIM_CUDNN_VERSION", 999999).value_or(real::version());
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
  static std::mutex mutex;
  static auto &kept = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return kept.insert(real::errorString(status)).first->c_str();
}

void cudnnGetLastErrorString(char *message, size_t bytes) {
  std::snprintf(message, bytes, "%s", std::exchange(real::lastError(), {}).c_str());
}
