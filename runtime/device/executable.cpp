#include "runtime/device/executable.h"

#include "runtime/device/crew.h"
#include "runtime/device/relay.h"

#include <algorithm>
#include <format>

namespace mlc {

using cluster::Message;
using cluster::Topic;
using Work = Crew::Work;

abi::Program loadProgram(const abi::Image &image) {
  if (image.version != abi::kVersion)
    throw std::runtime_error(std::format("the model was compiled for version {} of mlc's runtime, "
                                         "but this is version {}; compile it again",
                                         image.version, abi::kVersion));
  return abi::deserialize({image.program, image.programBytes});
}

/// The state ends with each replica's own rows of the stateful layers' states.
static int64_t mirroredBytes(const abi::Program &program) {
  const auto &[model, schedule] = program;
  int64_t alignment = schedule.gpu.kernels.empty() ? abi::kAlignment : abi::kGpuAlignment;
  int64_t bytes = schedule.stateBytes, rows = model.batchCapacity / schedule.replicas;
  for (const abi::Variable &variable : model.variables)
    if (variable.role == abi::Role::RowState)
      bytes -= abi::aligned(abi::elementCount(variable.shape) / model.batchSize * rows *
                                abi::byteSize(variable.dtype),
                            alignment);
  return bytes;
}

void Executable::Dismiss::operator()(Crew *crew) const {
  if (crew->dismiss())
    delete crew;
}

Executable::Executable(const abi::Image &image, const Backend &backend, cluster::Cluster *cluster)
    : cluster(cluster) {
  reportingFailure(cluster, [&] {
    crew.reset(new Crew(loadProgram(image), image, backend));
    if (cluster)
      relay = std::make_unique<Relay>(*cluster, crew->program.schedule, ownReplicas(),
                                      std::bind_front(&Crew::abandon, crew.get()));
    crew->run(crew->size(), Work::Alone, &Executor::attach);
    crew->run(crew->size(), Work::Together, &Executor::connect);
  });
}

Executable::Executable(const abi::Image &image, const DeviceOptions &options)
    : Executable(
          image,
          [&](const abi::Image &, const abi::Schedule &schedule) {
            return image.backend->create(options)(image, schedule);
          },
          options.cluster) {}

Executable::~Executable() = default;

const abi::Model &Executable::model() const { return crew->program.model; }

bool Executable::has(std::string_view name) const {
  return std::ranges::count(crew->program.schedule.functions, name, &abi::Function::name) > 0;
}

size_t Executable::find(std::string_view name) const {
  const std::vector<abi::Function> &functions = crew->program.schedule.functions;
  auto function = std::ranges::find(functions, name, &abi::Function::name);
  if (function == functions.end())
    throw std::runtime_error(std::format("the program has no function '{}'", name));
  return function - functions.begin();
}

ReplicaRange Executable::ownReplicas() const {
  ReplicaRange first = (*crew)[0].replicas(), last = (*crew)[crew->size() - 1].replicas();
  return {first.first, last.first + last.count - first.first};
}

int64_t Executable::replicaCount() const { return crew->program.schedule.replicas; }

bool Executable::leadsWorkers() const {
  if (cluster)
    checkIsChief(*cluster);
  return cluster != nullptr;
}

void Executable::prepare(std::span<const std::string_view> functions) {
  std::vector<size_t> indices;
  for (std::string_view name : functions)
    indices.push_back(find(name));
  if (leadsWorkers())
    cluster->sendToWorkers(Message(Topic::Prepare, indices));
  prepareHere(indices);
}

void Executable::call(std::string_view name, std::span<void *const> host, bool isLoaded) {
  size_t index = find(name);
  const abi::Function &function = crew->program.schedule.functions[index];
  if (size_t expected = function.arguments.size() + function.results.size();
      host.size() != expected)
    throw std::logic_error(
        std::format("'{}' takes {} buffers, not {}", name, expected, host.size()));
  bool isRelayed = function.onEveryReplica && leadsWorkers();
  if (isRelayed)
    relay->sendCall(index, host, isLoaded);
  callHere(index, host);
  if (isRelayed)
    relay->receiveResults(index, host);
}

int64_t Executable::startTiming(std::string_view name, int64_t calls) {
  if (leadsWorkers())
    cluster->sendToWorkers(Message(Topic::StartTiming, find(name), calls));
  return startTimingHere(find(name), calls);
}

Timeline Executable::stopTiming() {
  if (leadsWorkers())
    cluster->sendToWorkers(Message(Topic::StopTiming));
  Timeline timeline = stopTimingHere();
  if (relay)
    relay->receiveTracks(timeline.devices);
  return timeline;
}

bool Executable::replicasAgree() {
  if (replicaCount() == 1)
    return true;
  if (leadsWorkers())
    cluster->sendToWorkers(Message(Topic::Fingerprint));
  std::vector<size_t> all = fingerprintsHere();
  for (int rank = 1; cluster && rank < cluster->size(); ++rank)
    std::ranges::copy(cluster->receive(rank).take<std::vector<size_t>>(), std::back_inserter(all));
  return std::ranges::count(all, all.front()) == std::ssize(all);
}

void Executable::obey(Message &order, std::span<void *const> loaded) {
  switch (order.topic) {
  case Topic::Prepare: return prepareHere(order.take<std::vector<size_t>>());
  case Topic::Call: {
    Relay::Call call = relay->receiveCall(order, loaded);
    callHere(call.function, call.host);
    return relay->sendResults(call);
  }
  case Topic::StartTiming: {
    auto function = order.take<size_t>();
    startTimingHere(function, order.take<int64_t>());
    return;
  }
  case Topic::StopTiming: return relay->sendTracks(stopTimingHere().devices);
  case Topic::Fingerprint: return cluster->send(0, Message(Topic::Data, fingerprintsHere()));
  case Topic::Finish: finishHere(); return cluster->send(0, Message(Topic::Data));
  default: throw std::logic_error("the chief has given an unknown order");
  }
}

void Executable::finishHere() {
  reportingFailure(cluster, [&] { crew->run(crew->size(), Work::Together, &Executor::finish); });
}

template <typename Job>
void Executable::runWhileIdle(const Job &job) {
  finishHere();
  reportingFailure(cluster, [&] { crew->run(crew->size(), Work::Alone, job); });
}

void Executable::prepareHere(std::span<const size_t> functions) {
  std::vector<size_t> indices;
  std::ranges::copy_if(functions, std::back_inserter(indices),
                       [&](size_t index) { return !(*crew)[0].isPrepared(index); });
  // To allocate or load, a GPU may wait for its peers, and so none may be in a collective.
  if (!indices.empty())
    runWhileIdle([&](Executor &executor) { executor.prepare(indices); });
}

void Executable::callHere(size_t index, std::span<void *const> host) {
  prepareHere({&index, 1});
  size_t devices = crew->program.schedule.functions[index].onEveryReplica ? crew->size() : 1;
  reportingFailure(cluster, [&] {
    crew->run(devices, Work::Together,
              [index, &host](Executor &executor) { executor.call(index, host); });
  });
}

int64_t Executable::startTimingHere(size_t index, int64_t calls) {
  static constexpr int64_t kMostSpans = 100'000;
  using enum Executor::Loops;
  const abi::Schedule &schedule = crew->program.schedule;
  auto callsThatFit = [&](Executor::Loops loops) {
    int64_t spans = Executor::countSpans(schedule.functions[index].commands, loops);
    return kMostSpans / (schedule.replicas * spans + 1);
  };
  Executor::Loops loops = callsThatFit(ByCommand) > 0 ? ByCommand : Whole;
  calls = std::clamp<int64_t>(callsThatFit(loops), 1, calls);

  prepareHere({&index, 1});
  runWhileIdle([&](Executor &executor) { executor.startTiming(index, calls, loops); });
  return calls;
}

Timeline Executable::stopTimingHere() {
  Timeline timeline{&crew->program.schedule};
  std::mutex mutex;
  runWhileIdle([&](Executor &executor) {
    Timeline::Track track = executor.stopTiming();
    std::lock_guard lock(mutex);
    timeline.devices.push_back(std::move(track));
  });
  std::ranges::sort(timeline.devices, {},
                    [](const Timeline::Track &track) { return track.replicas.first; });
  return timeline;
}

std::vector<size_t> Executable::fingerprintsHere() {
  std::mutex mutex;
  std::vector<size_t> all;
  runWhileIdle([&](Executor &executor) {
    std::vector<size_t> fingerprints = executor.fingerprints(mirroredBytes(crew->program));
    std::lock_guard lock(mutex);
    std::ranges::copy(fingerprints, std::back_inserter(all));
  });
  return all;
}

} // namespace mlc
