#include "runtime/engine/engine.h"

#include "runtime/device/executable.h"
#include "runtime/engine/row_states.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace mlc {

namespace entry = abi::entry;
using abi::DType;

static HostBuffer allocate(int64_t count, const abi::Shape &shape, DType type) {
  return HostBuffer(count * abi::elementCount(shape) * abi::byteSize(type));
}

Batch::Batch(const abi::Model &model) {
  for (const abi::Input &input : model.inputs)
    inputs.push_back(allocate(model.batchCapacity, input.rowShape, input.dtype));
  for (const abi::Output &output : model.outputs) {
    DType type = output.targetKind == abi::TargetKind::ClassIds ? DType::I32 : DType::F32;
    targets.push_back(allocate(model.batchCapacity, output.targetRowShape, type));
    sampleWeights.push_back(allocate(model.batchCapacity, output.lossRowShape, DType::F32));
    std::ranges::fill(sampleWeights.back().as<float>(), 1);
  }
}

State allocateState(const abi::Model &model) {
  State state;
  for (const abi::Variable &variable : model.variables)
    state.push_back(allocate(1, variable.shape, variable.dtype));
  return state;
}

struct Engine::Impl {
  /// A batch's inputs, and perhaps its targets and sample weights.
  struct Rows {
    const Batch &batch;
    bool areLabelled;
  };

  static bool isPartial(const Rows &rows) { return rows.batch.isPartial; }
  static bool isPartial(const auto &) { return false; }

  /// Each argument is the address of a scalar, a list of buffers, or `Rows`.
  template <typename... Arguments>
  void call(const char *function, const Arguments &...arguments) {
    initIfDue();
    externals.clear();
    (add(arguments), ...);
    executable.call(function, externals, /*isLoaded=*/(isPartial(arguments) || ...));
  }

  void initIfDue() {
    if (std::optional<uint64_t> seed = std::exchange(dueSeed, std::nullopt))
      executable.call(entry::kInit, std::array<void *, 1>{&*seed});
  }

  void add(void *scalar) { externals.push_back(scalar); }
  void add(const std::vector<HostBuffer> &buffers) {
    for (const HostBuffer &buffer : buffers)
      externals.push_back(buffer.data());
  }
  void add(const Rows &rows) {
    add(rows.batch.inputs);
    if (!rows.areLabelled)
      return;
    add(rows.batch.targets);
    add(rows.batch.sampleWeights);
  }
  void add(const std::vector<void *> &addresses) {
    externals.insert(externals.end(), addresses.begin(), addresses.end());
  }
  void add(const std::vector<float *> &scalars) {
    externals.insert(externals.end(), scalars.begin(), scalars.end());
  }

  /// As the steps take it.
  int32_t rowsOf(const Batch &batch) const {
    if (rowStates.any())
      checkWholeBatches(executable.model(), batch.rows, "the batch");
    return static_cast<int32_t>(batch.rows);
  }

  Executable executable;
  RowStates rowStates{executable.model()};
  std::vector<void *> externals;
  std::vector<HostBuffer> predictions;
  std::optional<uint64_t> dueSeed; ///< Of an `init` that has yet to run.
};

Engine::Engine(const abi::Image &image, const DeviceOptions &options)
    : impl(new Impl{Executable(image, options)}) {
  for (const abi::Output &output : model().outputs)
    impl->predictions.push_back(allocate(model().batchCapacity, output.rowShape, DType::F32));
}

Engine::~Engine() = default;

const abi::Model &Engine::model() const { return impl->executable.model(); }

void Engine::init(uint64_t seed) { impl->dueSeed = seed; }

State Engine::save() {
  State state = allocateState(model());
  saveInto(state);
  return state;
}

void Engine::saveInto(State &state) {
  impl->call(entry::kSave, impl->rowStates.rowsArgument(), impl->rowStates.addressesFor(state));
  impl->rowStates.copyTo(state);
}

void Engine::restore(const State &state) {
  impl->dueSeed.reset();
  impl->rowStates.copyFrom(state);
  impl->call(entry::kRestore, impl->rowStates.addressesFor(state), impl->rowStates.rowsArgument());
}

void Engine::checkReplicasAgree() {
  impl->initIfDue();
  if (!impl->executable.replicasAgree())
    throw std::runtime_error("the replicas' variables have come to differ, which is a fault in mlc "
                             "or in the hardware; --replicas 1 avoids it");
}

void Engine::prepareToTrain(bool validates) {
  impl->initIfDue();
  std::vector<std::string_view> functions = {entry::kTrainStep, entry::kTrainMetrics,
                                             entry::kResetTrainMetrics, entry::kSave};
  if (validates)
    functions.insert(functions.end(),
                     {entry::kEvalStep, entry::kEvalMetrics, entry::kResetEvalMetrics});
  impl->executable.prepare(functions);
}

void Engine::trainStep(const Batch &batch, uint64_t seed, float learningRate) {
  int32_t rows = impl->rowsOf(batch);
  impl->call(entry::kTrainStep, &seed, &learningRate, Impl::Rows{batch, true}, &rows);
}

void Engine::finishTraining() {
  if (impl->executable.has(entry::kFinishTraining))
    impl->call(entry::kFinishTraining);
}

void Engine::evalStep(const Batch &batch) {
  int32_t rows = impl->rowsOf(batch);
  impl->call(entry::kEvalStep, Impl::Rows{batch, true}, &rows);
}

const std::vector<HostBuffer> &Engine::predict(const Batch &batch) {
  int32_t rows = impl->rowsOf(batch);
  impl->call(entry::kPredict, Impl::Rows{batch, false}, &rows, impl->predictions);
  return impl->predictions;
}

void Engine::adapt(const Batch &batch) {
  auto rows = static_cast<int32_t>(batch.rows);
  impl->call(entry::kAdapt, Impl::Rows{batch, false}, &rows);
}

void Engine::finishAdapting() { impl->call(entry::kFinishAdapting); }

float Engine::scheduledRate() const {
  float rate = 0;
  impl->call(entry::kLearningRate, &rate);
  return rate;
}

std::vector<float> Engine::metrics(Phase phase) {
  std::vector<float> values(model().metrics.size());
  std::vector<float *> results;
  for (float &value : values)
    results.push_back(&value);
  impl->call(phase == Phase::Train ? entry::kTrainMetrics : entry::kEvalMetrics, results);
  return values;
}

void Engine::resetMetrics(Phase phase) {
  impl->call(phase == Phase::Train ? entry::kResetTrainMetrics : entry::kResetEvalMetrics);
}

int64_t Engine::startTiming(const char *function, int64_t calls) {
  return impl->executable.startTiming(function, calls);
}

Timeline Engine::stopTiming() { return impl->executable.stopTiming(); }

RowShare Engine::ownRows() const {
  auto [first, count] = impl->executable.ownReplicas();
  int64_t rowsEach = model().batchCapacity / impl->executable.replicaCount();
  return {first * rowsEach, (first + count) * rowsEach};
}

void Engine::obey(cluster::Message &order, const Batch *batch) {
  impl->externals.clear();
  if (batch)
    impl->add(Impl::Rows{*batch, true});
  impl->executable.obey(order, impl->externals);
}

} // namespace mlc
