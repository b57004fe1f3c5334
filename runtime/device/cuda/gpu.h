#pragma once

#include "runtime/device/cuda/branches.h"
#include "runtime/device/cuda/communicator.h"
#include "runtime/device/cuda/driver.h"
#include "runtime/device/cuda/probe.h"
#include "runtime/device/cuda/recording.h"

#include <memory>
#include <optional>
#include <vector>

namespace mlc::cuda {

inline CUdeviceptr onGpu(const void *address) { return reinterpret_cast<CUdeviceptr>(address); }

/// One model's hold on a GPU. It owns all that the model makes there, so that it can release that
/// in an order that cannot deadlock.
class Gpu {
public:
  /// `communicator` is null if no other GPU takes part.
  Gpu(GpuInfo info, std::unique_ptr<Communicator> communicator);
  ~Gpu();

  const GpuInfo info;
  std::unique_ptr<Communicator> communicator;
  CUstream compute = nullptr;
  /// Set during a function's first call, in which libraries load kernels and NCCL allocates.
  bool isWarmingUp = false;
  /// While it is set, commands and collectives are added to it instead of being queued.
  Recording *recording = nullptr;
  /// Set while the compute stream is being captured.
  std::optional<Branches> branches;

  /// Comes first.
  void open();
  /// Comes before work on the compute stream that does not say which memory it touches.
  void joinBranches() {
    if (branches)
      branches->join();
  }

  /// Calls `work` with the GPU's context current, as all functions below need it. The driver's
  /// errors get the GPU's name.
  template <typename Work>
  auto within(Work work) {
    try {
      Current current(context);
      return work();
    } catch (const DriverError &error) {
      throw std::runtime_error(info.label() + ": " + error.what());
    }
  }

  /// Throws unless that much more memory is free.
  void require(int64_t bytes) const;
  /// Aligned to `abi::kGpuAlignment`, and not initialized.
  std::byte *allocate(int64_t bytes);
  std::byte *allocatePinned(int64_t bytes);
  /// The GPU prefers an urgent stream's blocks to those that are waiting in others.
  CUstream createStream(bool urgent = false);
  CUevent createEvent(CUevent_flags flags = CU_EVENT_DISABLE_TIMING);
  /// Destroyed before all that was made earlier.
  template <typename T>
  T &keep(std::unique_ptr<T> object) {
    return *static_cast<T *>(owned.emplace_back(std::move(object)).get());
  }
  /// Instantiates a captured graph, and queues its upload. Both may allocate.
  CUgraphExec keepGraph(CUgraph graph);

  /// Both take pageable memory, and wait for the compute stream.
  void upload(void *to, const void *host, int64_t bytes) const;
  void download(void *host, const void *from, int64_t bytes) const;

  /// Both throw `Collectives::Aborted` if a peer fails in the meantime.
  void await(CUevent event) const;
  void await(CUstream stream) const;

private:
  class Current {
  public:
    explicit Current(CUcontext context);
    Current(const Current &) = delete;
    ~Current();
  };

  template <typename Handle>
  void await(Handle handle, CUresult (*query)(Handle), CUresult (*synchronize)(Handle)) const;
  [[noreturn]] void refuse(int64_t bytes) const;

  CUcontext context = nullptr;
  int64_t allocatedBytes = 0;
  std::vector<CUstream> streams;
  std::vector<CUgraphExec> graphs;
  std::vector<std::shared_ptr<void>> owned;
};

/// Queues a copy within a GPU.
void copyOnGpu(CUstream stream, void *to, const void *from, int64_t bytes);

/// Makes what is queued on `waiter` from now on wait for what `stream` has so far.
void follow(CUstream waiter, CUstream stream, CUevent event);

} // namespace mlc::cuda
