#pragma once

#include "runtime/abi/model.h"
#include "runtime/device/options.h"
#include "runtime/device/timeline.h"
#include "runtime/support/host_buffer.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace mlc {

namespace abi {
struct Image;
} // namespace abi
namespace cluster {
class Message;
} // namespace cluster

/// Rows [begin, end) of every batch: those of the replicas that this process runs.
struct RowShare {
  int64_t begin = 0, end = INT64_MAX;
};

/// One global batch in host memory. Each buffer has room for `Model::batchCapacity` rows, of which
/// the first `rows` are valid; whatever the others hold has no effect.
struct Batch {
  /// Allocates the buffers, with every sample weight at 1.
  explicit Batch(const abi::Model &model);

  int64_t rows = 0;
  bool isPartial = false; ///< Whether each task of the cluster has loaded only its own share.
  std::vector<HostBuffer> inputs;        ///< One for each of `Model::inputs`.
  std::vector<HostBuffer> targets;       ///< One for each of `Model::outputs`.
  std::vector<HostBuffer> sampleWeights; ///< Likewise.
};

/// The canonical state: one buffer for each of `Model::variables`.
using State = std::vector<HostBuffer>;
State allocateState(const abi::Model &model);

/// Training and evaluation count their metrics apart, so one can interrupt the other.
enum class Phase : uint8_t { Train, Eval };

/// A compiled model, bound to this machine. All above it deals in global batches and canonical
/// state, and never learns where or how a step runs. One thread at a time may use it.
///
/// In a cluster, the chief's engine runs each call on the workers' too, which only `obey`.
class Engine {
public:
  /// Throws if the image has another version, or this machine cannot run it.
  Engine(const abi::Image &image, const DeviceOptions &options);
  ~Engine();

  const abi::Model &model() const;

  /// Gives every variable its initial value. The work is put off until the next call, and never
  /// done if that is `restore`.
  void init(uint64_t seed);
  /// The first replica's state. `saveInto` reuses buffers, and so costs one copy and nothing else.
  State save();
  void saveInto(State &state);
  void restore(const State &state);
  /// Throws unless every replica holds the same state. It reads all of each, which is slow.
  void checkReplicasAgree();

  /// Plans and allocates all that training needs, up to saving its result, so that a lack of memory
  /// shows now. Without it, each function is prepared in its first call.
  void prepareToTrain(bool validates);

  void trainStep(const Batch &batch, uint64_t seed, float learningRate);
  /// Replaces the weights by their averages, if the optimizer keeps any.
  void finishTraining();
  void evalStep(const Batch &batch);
  /// One buffer for each output, valid until the next call. Reads only the batch's inputs.
  const std::vector<HostBuffer> &predict(const Batch &batch);

  /// `abi::entry::kAdapt` and `kFinishAdapting`, in a model that has them.
  void adapt(const Batch &batch);
  void finishAdapting();

  /// The rate of the next step, in a model that has a schedule.
  float scheduledRate() const;

  /// The values of `Model::metrics` over the steps since the last reset.
  std::vector<float> metrics(Phase phase);
  void resetMetrics(Phase phase);

  /// As `Executable` has them, for one of `abi::entry`. Only a profile is to look at replicas.
  int64_t startTiming(const char *function, int64_t calls);
  Timeline stopTiming();

  RowShare ownRows() const;
  /// Does a worker's part in a call that the chief made. `batch` is the one it last loaded, if any.
  void obey(cluster::Message &order, const Batch *batch);

private:
  struct Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace mlc
