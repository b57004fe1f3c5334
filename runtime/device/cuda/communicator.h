#pragma once

#include "runtime/device/backend.h"

#include <cuda.h>

#include <array>
#include <atomic>

struct ncclComm;

namespace mlc::cuda {

/// Names a set of communicators. The process that makes it must live until all have connected.
using RendezvousId = std::array<char, 128>;
RendezvousId createRendezvous();

/// The GPUs of a job, which NCCL calls ranks, in this process and in any others.
struct Ranks {
  std::vector<ReplicaRange> replicas; ///< Of each rank.
  int first = 0;                      ///< This process has the ranks from this one on.
  RendezvousId rendezvous{};          ///< Only needed with several ranks.
  bool anyProcessHasSeveral = false;
};

/// One GPU's end of NCCL. Only `abort` may be called by a thread other than the GPU's, and without
/// its context.
class Communicator {
public:
  /// What the communicators of one process share.
  struct Team {
    const Ranks ranks;
    const int size;
    std::atomic<int64_t> arrivals = 0;
    std::atomic<bool> aborted = false;
  };

  /// A buffer in which each replica has `bytesEach` bytes.
  struct Gathered {
    std::byte *buffer;
    int64_t bytesEach;
  };

  Communicator(std::shared_ptr<Team> team, int rank) : team(std::move(team)), rank(rank) {}
  Communicator(const Communicator &) = delete;
  /// Unless it was aborted, its work must have ended.
  ~Communicator();

  void connect();
  const Ranks &ranks() const { return team->ranks; }
  /// NVIDIA warns that graphs of collectives can deadlock in a process with several GPUs. What one
  /// rank captures, all must.
  bool allowsCapture() const { return team->size == 1 && !ranks().anyProcessHasSeveral; }

  /// Both are queued, and work in place.
  void allReduce(CUstream stream, void *buffer, int64_t count, abi::DType dtype,
                 abi::Collective::Kind kind);
  void allGather(CUstream stream, std::span<const Gathered> buffers);

  /// Returns once `isDone`. Throws if the team is aborted, or if NCCL finds a peer gone.
  void poll(const std::function<bool()> &isDone) const;
  /// Returns once every thread of the team has come here.
  void meet();
  void abort() noexcept { team->aborted = true; }

private:
  std::shared_ptr<Team> team;
  int rank;
  int64_t meetings = 0;
  ncclComm *handle = nullptr;
};

} // namespace mlc::cuda
