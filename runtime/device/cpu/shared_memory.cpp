// A start only publishes addresses. The work is done by devices that have reached the wait: once
// all have started, each claims chunks and finishes them for every replica. A device that is ahead
// so takes work from one that is behind, and never needs that one to reach its own wait.
//
// In a cluster the work has two halves, with the network between them. The last device to start
// collects all in the first replica's buffers and sends those off; chunks then spread the result.
#include "runtime/device/cpu/shared_memory.h"

#include "runtime/device/cpu/reduce.h"
#include "runtime/device/cpu/threads.h"
#include "runtime/support/counter.h"

#include <algorithm>
#include <cstring>
#include <deque>

namespace mlc::cpu {
namespace {

/// A chunk repays the cost of claiming it. A block of it stays in the first-level cache.
constexpr int64_t kChunkBytes = 64 << 10, kBlockBytes = 8 << 10;
/// From this many chunks on, a device's whole team claims them.
constexpr size_t kChunksForTeam = 16;

/// Where the devices meet for one collective. Each use of it is a round. The counts run on through
/// all rounds, so nothing is ever reset: no device can start a round before the last is finished.
class Meeting {
public:
  /// `own` are the replicas of this process. Without a network they are all.
  Meeting(const abi::Schedule &schedule, int64_t index, ReplicaRange own, int64_t devices,
          Collectives *network)
      : collective(schedule.collectives[index]), index(index), allReplicas(schedule.replicas),
        own(own), devices(devices), buffersEach(isGather() ? 2 * std::ssize(collective.bytes) : 1),
        network(network), addresses(own.count * buffersEach) {
    for (int64_t buffer = 0; buffer < std::ssize(collective.bytes); ++buffer)
      for (int64_t begin = 0, end = collective.bytes[buffer]; begin < end; begin += kChunkBytes)
        chunks.push_back({buffer, begin, std::min(begin + kChunkBytes, end)});
  }

  void start(int64_t firstReplica, std::span<void *const> buffers, int threads) {
    // They seldom change, and writing them would take their cache line from the other devices.
    auto mine = addresses.begin() + (firstReplica - own.first) * buffersEach;
    if (!std::equal(buffers.begin(), buffers.end(), mine))
      std::ranges::copy(buffers, mine);
    if (network && ++published % devices == 0) {
      if (own.count > 1 || isGather())
        share(threads, [&](int64_t thread, int64_t team) {
          for (size_t chunk = thread; chunk < chunks.size(); chunk += team)
            collect(chunks[chunk]);
        });
      network->start(index, std::span(addresses).first(buffersEach));
    }
    started.add(1);
  }

  /// Rounds are counted from 1.
  void wait(int64_t round, int threads) {
    await(started, round * devices);
    if (network) {
      if (fetched.exchange(round) != round) {
        network->wait(index);
        arrived.add(1);
      }
      await(arrived, round);
      if (own.count == 1)
        return;
    }
    int64_t end = round * std::ssize(chunks);
    share(threads, [&](int64_t, int64_t) { finishChunks(end); });
    await(finished, end);
  }

  void abort() {
    constexpr int64_t kBeyondAnyRound = int64_t{1} << 62;
    if (aborted.exchange(true))
      return;
    started.add(kBeyondAnyRound);
    arrived.add(kBeyondAnyRound);
    finished.add(kBeyondAnyRound);
  }

private:
  struct Chunk {
    int64_t buffer, begin, end;
  };

  bool isGather() const { return collective.kind == abi::Collective::Kind::Gather; }

  std::byte *at(int64_t replica, int64_t buffer, int64_t offset) const {
    return static_cast<std::byte *>(addresses[replica * buffersEach + buffer]) + offset;
  }

  /// Where one of this process's replicas gets the chunk of any replica's source.
  std::byte *gatheredAt(int64_t replica, int64_t from, const Chunk &chunk) const {
    return at(replica, chunk.buffer + buffersEach / 2,
              from * collective.bytes[chunk.buffer] + chunk.begin);
  }

  template <typename Work>
  void share(int threads, Work work) const {
    if (threads == 1 || chunks.size() < kChunksForTeam)
      return work(0, 1);
    ThreadLimit limit(threads);
    onEachThread(work);
  }

  void await(Counter &counter, int64_t target) const {
    counter.await(target, kDevicePatience);
    if (aborted)
      throw Collectives::Aborted();
  }

  void finishChunks(int64_t end) {
    for (int64_t next = claimed; next < end;) {
      if (!claimed.compare_exchange_weak(next, next + 1))
        continue;
      const Chunk &chunk = chunks[next++ % chunks.size()];
      for (int64_t begin = chunk.begin; begin < chunk.end; begin += kBlockBytes) {
        Chunk block{chunk.buffer, begin, std::min(begin + kBlockBytes, chunk.end)};
        if (!network)
          collect(block);
        spread(block);
      }
      finished.add(1);
    }
  }

  /// Into the first replica's buffers.
  void collect(const Chunk &chunk) const {
    auto [buffer, begin, end] = chunk;
    for (int64_t from = isGather() ? 0 : 1; from < own.count; ++from)
      if (isGather())
        std::memcpy(gatheredAt(0, own.first + from, chunk), at(from, buffer, begin), end - begin);
      else
        reduceInto(collective, at(0, 0, begin), at(from, 0, begin), end - begin);
  }

  /// From there to the other replicas'.
  void spread(const Chunk &chunk) const {
    int64_t bytes = chunk.end - chunk.begin;
    for (int64_t to = 1; to < own.count; ++to)
      if (isGather())
        for (int64_t from = 0; from < allReplicas; ++from)
          std::memcpy(gatheredAt(to, from, chunk), gatheredAt(0, from, chunk), bytes);
      else
        std::memcpy(at(to, 0, chunk.begin), at(0, 0, chunk.begin), bytes);
  }

  const abi::Collective &collective;
  int64_t index, allReplicas;
  ReplicaRange own;
  int64_t devices, buffersEach;
  Collectives *network;
  std::vector<void *> addresses; ///< Replica by replica.
  std::vector<Chunk> chunks;
  std::atomic<bool> aborted = false;
  Counter started;                    ///< Devices.
  std::atomic<int64_t> published = 0; ///< Devices, like `started`, but before the network's start.
  std::atomic<int64_t> fetched =
      0;           ///< The last round in which a device took on the network's wait.
  Counter arrived; ///< Rounds in which that has ended.
  std::atomic<int64_t> claimed = 0; ///< Chunks.
  Counter finished;                 ///< Chunks.
};

struct Meetings : std::deque<Meeting> {
  std::unique_ptr<Collectives> network;
};

class SharedMemory : public Collectives {
public:
  SharedMemory(std::shared_ptr<Meetings> meetings, int64_t firstReplica, int threads)
      : meetings(std::move(meetings)), rounds(this->meetings->size()), firstReplica(firstReplica),
        threads(threads) {}

  void start(int64_t collective, std::span<void *const> buffers) override {
    (*meetings)[collective].start(firstReplica, buffers, threads);
  }

  void wait(int64_t collective) override {
    (*meetings)[collective].wait(++rounds[collective], threads);
  }

  void abort() noexcept override {
    for (Meeting &meeting : *meetings)
      meeting.abort();
    if (meetings->network)
      meetings->network->abort();
  }

private:
  std::shared_ptr<Meetings> meetings;
  std::vector<int64_t> rounds; ///< How often this device has waited for each collective.
  int64_t firstReplica;
  int threads;
};

} // namespace

std::vector<std::unique_ptr<Collectives>> shareMemory(const abi::Schedule &schedule,
                                                      std::span<const ReplicaRange> devices,
                                                      int teamSize,
                                                      std::unique_ptr<Collectives> network) {
  auto meetings = std::make_shared<Meetings>();
  meetings->network = std::move(network);
  int64_t first = devices.front().first, end = devices.back().first + devices.back().count;
  for (int64_t index = 0; index < std::ssize(schedule.collectives); ++index)
    meetings->emplace_back(schedule, index, ReplicaRange{first, end - first}, std::ssize(devices),
                           meetings->network.get());
  std::vector<std::unique_ptr<Collectives>> result;
  for (const ReplicaRange &replicas : devices)
    result.push_back(std::make_unique<SharedMemory>(meetings, replicas.first, teamSize));
  return result;
}

} // namespace mlc::cpu
