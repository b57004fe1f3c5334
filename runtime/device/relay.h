#pragma once

#include "runtime/cluster/cluster.h"
#include "runtime/device/backend.h"
#include "runtime/support/host_buffer.h"

namespace mlc {

/// Throws `InputError` on a worker, and the verdict once the job is over.
void checkIsChief(const cluster::Cluster &cluster);

/// Fails the job with `error`, and throws its verdict, which may be another task's earlier failure.
[[noreturn]] void failJob(cluster::Cluster &cluster, const std::exception &error);

/// The other tasks so hear of a failure before this one takes its devices down under them.
template <typename Work>
void reportingFailure(cluster::Cluster *cluster, Work work) try {
  work();
} catch (const std::exception &error) {
  if (cluster)
    failJob(*cluster, error);
  throw;
}

/// Carries an `Executable`'s calls from the chief to the workers, and their results back. It knows
/// no function by name: what goes where follows from the schedule's transfers.
class Relay {
public:
  /// Every task makes its own at once. `own` are its replicas. While it lives, `abandon` is
  /// called if the job fails, to stop the devices.
  Relay(cluster::Cluster &cluster, const abi::Schedule &schedule, ReplicaRange own,
        std::function<void(std::exception_ptr)> abandon);
  Relay(const Relay &) = delete;
  ~Relay() { cluster.onFailure(nullptr); }

  // The chief's side.

  /// Each worker gets the whole arguments, and its part of the split ones unless `isLoaded`.
  void sendCall(size_t function, std::span<void *const> host, bool isLoaded);
  /// Completes the split results.
  void receiveResults(size_t function, std::span<void *const> host);
  void receiveTracks(std::vector<Timeline::Track> &tracks);

  // A worker's side.

  struct Call {
    size_t function;
    std::span<void *const> host; ///< Valid until the next call.
  };
  /// `loaded` has the split arguments, if the chief has not sent them.
  Call receiveCall(cluster::Message &order, std::span<void *const> loaded);
  void sendResults(const Call &call);
  void sendTracks(std::span<const Timeline::Track> tracks);

private:
  /// Calls `visit` with the address and size of a task's part of each split buffer.
  template <typename Visit>
  void forEachPart(std::span<const abi::Transfer> transfers, void *const *host, int rank,
                   Visit visit) const;

  cluster::Cluster &cluster;
  const abi::Schedule &schedule;
  std::vector<ReplicaRange> tasks;
  /// A worker's arguments and results, by function. Those of other tasks are never touched.
  std::map<size_t, std::vector<HostBuffer>> buffers;
  std::vector<void *> addresses;
};

} // namespace mlc
