#include "runtime/device/relay.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <functional>

namespace mlc {
namespace {

using cluster::Message;
using cluster::Topic;

bool anySplit(std::span<const abi::Transfer> transfers) {
  return std::ranges::any_of(transfers, &abi::Transfer::split);
}

void appendAll(std::span<const abi::Command> commands, std::vector<const abi::Command *> &list) {
  for (const abi::Command &command : commands) {
    list.push_back(&command);
    appendAll(command.body, list);
  }
}

/// In an order that is the same in every task.
std::vector<const abi::Command *> listCommands(const abi::Schedule &schedule) {
  std::vector<const abi::Command *> list;
  for (const abi::Function &function : schedule.functions)
    appendAll(function.commands, list);
  return list;
}

/// Hosts share only the time of day. This leads from an `Instant` to that.
Instant::duration toTimeOfDay() {
  return std::chrono::system_clock::now().time_since_epoch() -
         Instant::clock::now().time_since_epoch();
}

struct SentSpan {
  size_t command;
  ReplicaRange replicas;
  Instant begin, end;
};

} // namespace

void checkIsChief(const cluster::Cluster &cluster) {
  if (!cluster.isChief())
    throw InputError("in a cluster only the chief can do that; a worker calls mlc_serve");
  cluster.throwIfOver();
}

void failJob(cluster::Cluster &cluster, const std::exception &error) {
  using Cause = cluster::Cluster::Cause;
  Cause cause = dynamic_cast<const Overdue *>(&error)      ? Cause::Overdue
                : dynamic_cast<const InputError *>(&error) ? Cause::Own
                                                           : Cause::Peer;
  std::rethrow_exception(cluster.finish(cluster::Verdict::of(error), cause).toException());
}

Relay::Relay(cluster::Cluster &cluster, const abi::Schedule &schedule, ReplicaRange own,
             std::function<void(std::exception_ptr)> abandon)
    : cluster(cluster), schedule(schedule) {
  int64_t first = 0;
  for (const std::string &count : cluster.allGather(std::to_string(own.count)))
    first += tasks.emplace_back(first, std::stoll(count)).count;
  cluster.onFailure(std::move(abandon));
}

template <typename Visit>
void Relay::forEachPart(std::span<const abi::Transfer> transfers, void *const *host, int rank,
                        Visit visit) const {
  for (size_t i = 0; i < transfers.size(); ++i)
    if (auto [split, bytes] = transfers[i]; split)
      visit(static_cast<std::byte *>(host[i]) + tasks[rank].first * bytes,
            tasks[rank].count * bytes);
}

void Relay::sendCall(size_t function, std::span<void *const> host, bool isLoaded) {
  const std::vector<abi::Transfer> &arguments = schedule.functions[function].arguments;
  Message order(Topic::Call, function, isLoaded);
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!arguments[i].split)
      order.putBytes(host[i], arguments[i].bytes);
  cluster.sendToWorkers(std::move(order));

  for (int rank = 1; !isLoaded && anySplit(arguments) && rank < cluster.size(); ++rank) {
    Message parts(Topic::Data);
    forEachPart(arguments, host.data(), rank, std::bind_front(&Message::putBytes, &parts));
    cluster.send(rank, std::move(parts));
  }
}

Relay::Call Relay::receiveCall(Message &order, std::span<void *const> loaded) {
  auto index = order.take<size_t>();
  bool isLoaded = order.take<bool>();
  const abi::Function &function = schedule.functions.at(index);
  auto [own, isNew] = buffers.try_emplace(index);
  if (isNew)
    for (const auto *transfers : {&function.arguments, &function.results})
      for (auto [split, bytes] : *transfers)
        own->second.emplace_back(split ? bytes * schedule.replicas : bytes);

  addresses.clear();
  std::ranges::transform(own->second, std::back_inserter(addresses), &HostBuffer::data);
  for (size_t i = 0, used = 0; i < function.arguments.size(); ++i)
    if (!function.arguments[i].split)
      order.takeBytes(addresses[i], function.arguments[i].bytes);
    else if (isLoaded)
      addresses[i] = loaded[used++];
  if (!isLoaded && anySplit(function.arguments)) {
    Message parts = cluster.receive(0);
    forEachPart(function.arguments, addresses.data(), cluster.rank(),
                std::bind_front(&Message::takeBytes, &parts));
  }
  return {index, addresses};
}

void Relay::sendResults(const Call &call) {
  const abi::Function &function = schedule.functions[call.function];
  if (!anySplit(function.results))
    return;
  Message parts(Topic::Data);
  forEachPart(function.results, call.host.data() + function.arguments.size(), cluster.rank(),
              std::bind_front(&Message::putBytes, &parts));
  cluster.send(0, std::move(parts));
}

void Relay::receiveResults(size_t index, std::span<void *const> host) {
  const abi::Function &function = schedule.functions[index];
  for (int rank = 1; anySplit(function.results) && rank < cluster.size(); ++rank) {
    Message parts = cluster.receive(rank);
    forEachPart(function.results, host.data() + function.arguments.size(), rank,
                std::bind_front(&Message::takeBytes, &parts));
  }
}

void Relay::sendTracks(std::span<const Timeline::Track> tracks) {
  std::map<const abi::Command *, size_t> numbers;
  for (const abi::Command *command : listCommands(schedule))
    numbers.emplace(command, numbers.size());
  Instant::duration shift = toTimeOfDay();
  Message answer(Topic::Data, tracks.size());
  for (const Timeline::Track &track : tracks) {
    std::vector<SentSpan> spans;
    for (const auto &[command, replicas, begin, end] : track.spans)
      spans.push_back({numbers.at(command), replicas, begin + shift, end + shift});
    answer.put(track.replicas);
    answer.put(spans);
  }
  cluster.send(0, std::move(answer));
}

void Relay::receiveTracks(std::vector<Timeline::Track> &tracks) {
  std::vector<const abi::Command *> commands = listCommands(schedule);
  Instant::duration shift = toTimeOfDay();
  for (int rank = 1; rank < cluster.size(); ++rank) {
    Message answer = cluster.receive(rank);
    for (auto count = answer.take<size_t>(); count > 0; --count) {
      Timeline::Track &track = tracks.emplace_back(answer.take<ReplicaRange>());
      for (const auto &[command, replicas, begin, end] : answer.take<std::vector<SentSpan>>())
        track.spans.push_back({commands.at(command), replicas, begin - shift, end - shift});
    }
  }
}

} // namespace mlc
