#pragma once

#include "runtime/device/backend.h"

#include <string_view>

namespace mlc {

class Crew;
class Relay;
namespace cluster {
class Message;
} // namespace cluster

/// Throws if the image has another version.
abi::Program loadProgram(const abi::Image &image);

/// The functions of a compiled image, with its replicas bound to devices and ready to run.
///
/// In a cluster, whatever the chief's is asked to do it has the workers' do too, through `obey`.
class Executable {
public:
  /// Throws if the image has another version, or the back end cannot run it.
  Executable(const abi::Image &image, const Backend &backend, cluster::Cluster *cluster = nullptr);
  /// On the image's own back end.
  Executable(const abi::Image &image, const DeviceOptions &options);
  Executable(const abi::Image &image, int threads)
      : Executable(image, DeviceOptions{.threads = threads}) {}
  ~Executable();

  const abi::Model &model() const;
  /// Those of this process.
  ReplicaRange ownReplicas() const;
  int64_t replicaCount() const;
  bool has(std::string_view function) const;

  /// Plans these functions and allocates their memory, which their first calls would do otherwise.
  void prepare(std::span<const std::string_view> functions);

  /// `host` has the function's arguments, which are only read, and then its results: whole, however
  /// many replicas share them. A function without results may still be running on return.
  ///
  /// A failure on one replica stops them all. Their state is then half written, so this call and
  /// every later one throw that failure.
  ///
  /// With `isLoaded`, the workers have their own parts of the split arguments.
  void call(std::string_view function, std::span<void *const> host, bool isLoaded = false);

  /// Times the commands in a function's next calls, which changes no result. Returns how many calls
  /// that will be: at most `calls`, and fewer for a long function, to bound the timeline's size.
  int64_t startTiming(std::string_view function, int64_t calls);
  /// Must follow each `startTiming`, after however many calls.
  Timeline stopTiming();

  /// Whether all replicas have the same state, bit for bit, as they should between calls. The
  /// rows of stateful layers are left aside.
  bool replicasAgree();

  /// A worker's part in any of the above. `loaded` has the split arguments that it has loaded.
  void obey(cluster::Message &order, std::span<void *const> loaded);

private:
  struct Dismiss {
    void operator()(Crew *crew) const;
  };

  size_t find(std::string_view function) const;
  /// Whether there are workers to tell. Throws on a worker, which must wait to be told.
  bool leadsWorkers() const;

  // These keep to the devices of this process.
  template <typename Job>
  void runWhileIdle(const Job &job);
  void finishHere();
  void prepareHere(std::span<const size_t> functions);
  void callHere(size_t function, std::span<void *const> host);
  int64_t startTimingHere(size_t function, int64_t calls);
  Timeline stopTimingHere();
  std::vector<size_t> fingerprintsHere();

  std::unique_ptr<Crew, Dismiss> crew;
  cluster::Cluster *cluster;
  std::unique_ptr<Relay> relay; ///< Only in a cluster.
};

} // namespace mlc
