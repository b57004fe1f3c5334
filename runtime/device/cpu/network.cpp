// UCC moves data only while it is called. A device that waits does that itself, without a pause.
// While the devices compute, a thread does it in short bursts.
#include "runtime/device/cpu/network.h"

#include "runtime/cluster/awake_clock.h"
#include "runtime/device/cpu/reduce.h"
#include "runtime/device/cpu/threads.h"
#include "runtime/device/cpu/ucc.h"
#include "runtime/device/trial_sum.h"
#include "runtime/support/host_buffer.h"

#include <condition_variable>
#include <format>
#include <thread>

namespace mlc::cpu {
namespace {

using namespace std::chrono_literals;
using Kind = abi::Collective::Kind;

/// Anything smaller leaves as it is posted, and is not worth waking the thread for.
constexpr int64_t kLargeBytes = 32 << 10;

ucc_datatype_t toUcc(abi::DType dtype) {
  return dtype == abi::DType::F32   ? UCC_DT_FLOAT32
         : dtype == abi::DType::F64 ? UCC_DT_FLOAT64
         : dtype == abi::DType::I32 ? UCC_DT_UINT32
                                    : UCC_DT_UINT64;
}

ucc_coll_args_t sumOf(void *buffer, int64_t bytes, abi::DType dtype) {
  ucc_coll_buffer_info_t all{buffer, static_cast<ucc_count_t>(bytes / abi::byteSize(dtype)),
                             toUcc(dtype), UCC_MEMORY_TYPE_HOST};
  return {.mask = UCC_COLL_ARGS_FIELD_FLAGS,
          .coll_type = UCC_COLL_TYPE_ALLREDUCE,
          .src = {.info = all},
          .dst = {.info = all},
          .op = UCC_OP_SUM,
          .flags = UCC_COLL_ARGS_FLAG_IN_PLACE};
}

/// Where each task's bytes lie in a buffer that is gathered in place.
struct Parts {
  std::vector<uint64_t> counts, offsets;

  ucc_coll_args_t gatherIn(void *buffer) {
    return {.mask = UCC_COLL_ARGS_FIELD_FLAGS,
            .coll_type = UCC_COLL_TYPE_ALLGATHERV,
            .src = {.info = {nullptr, 0, UCC_DT_UINT8, UCC_MEMORY_TYPE_HOST}},
            .dst = {.info_v = {buffer, counts.data(), offsets.data(), UCC_DT_UINT8,
                               UCC_MEMORY_TYPE_HOST}},
            .flags = UCC_COLL_ARGS_FLAG_IN_PLACE | UCC_COLL_ARGS_FLAG_COUNT_64BIT |
                     UCC_COLL_ARGS_FLAG_DISPLACEMENTS_64BIT};
  }
};

/// One of the schedule's collectives.
struct Exchange {
  abi::Collective collective;
  std::vector<Parts> parts; ///< For each of its buffers, unless it is a sum.
  /// UCC's maximum and minimum may drop a NaN, so their operands are gathered here instead.
  HostBuffer operands;
  std::byte *total = nullptr;
  std::vector<ucc_coll_req_h> requests;

  Exchange(abi::Collective described, std::span<const ReplicaRange> tasks)
      : collective(std::move(described)) {
    requests.reserve(collective.bytes.size());
    if (collective.kind == Kind::Sum)
      return;
    bool isGather = collective.kind == Kind::Gather;
    if (!isGather)
      operands = HostBuffer(collective.bytes.front() * std::ssize(tasks));
    for (int64_t bytes : collective.bytes) {
      auto &[counts, offsets] = parts.emplace_back();
      for (const ReplicaRange &task : tasks) {
        offsets.push_back(bytes * (isGather ? task.first : std::ssize(counts)));
        counts.push_back(bytes * (isGather ? task.count : 1));
      }
    }
  }

  bool isLarge() const { return std::ranges::max(collective.bytes) >= kLargeBytes; }
  bool needsMoving() const {
    auto isUnderWay = [](ucc_coll_req_h request) { return ucc_collective_test(request) > 0; };
    return std::ranges::any_of(requests, isUnderWay) && isLarge();
  }
};

class Network : public Collectives {
public:
  Network(cluster::Cluster &cluster, const abi::Schedule &schedule, std::vector<ReplicaRange> tasks)
      : cluster(cluster), tasks(std::move(tasks)), team(std::make_unique<UccTeam>(cluster)) {
    for (const abi::Collective &collective : schedule.collectives)
      exchanges.emplace_back(collective, this->tasks);
    mover = std::jthread([this](const std::stop_token &stop) { keepMoving(stop); });
  }

  ~Network() override {
    mover = {};
    // UCC can cancel nothing, and would wait for the dead. Left alone, it touches no memory.
    if (aborted || underWay > 0 || std::uncaught_exceptions() > 0)
      std::ignore = team.release();
  }

  void sumKnownValues() {
    std::vector<uint32_t> values = trialValues(tasks[cluster.rank()]);
    Exchange trial({Kind::Sum, abi::DType::I32, {kTrialBytes}}, tasks);
    start(trial, std::array<void *, 1>{values.data()});
    wait(trial);
    if (!isTrialSum(values, tasks))
      throw std::runtime_error("a test sum over the tasks came back wrong, so their network "
                               "corrupts data; UCX_NET_DEVICES or UCX_TLS=tcp chooses another way");
  }

  void start(int64_t index, std::span<void *const> buffers) override {
    start(exchanges[index], buffers);
  }
  void wait(int64_t index) override { wait(exchanges[index]); }
  void abort() noexcept override { aborted = true; }

private:
  void start(Exchange &exchange, std::span<void *const> buffers) {
    const auto &[kind, dtype, bytes] = exchange.collective;
    exchange.total = static_cast<std::byte *>(buffers.front());
    std::lock_guard lock(mutex);
    ++underWay;
    for (size_t i = 0; i < bytes.size(); ++i) {
      if (bytes[i] == 0)
        continue;
      if (kind == Kind::Max || kind == Kind::Min)
        std::copy_n(exchange.total, bytes[i], exchange.operands.data() + cluster.rank() * bytes[i]);
      exchange.requests.push_back(team->post(
          kind == Kind::Sum
              ? sumOf(exchange.total, bytes[i], dtype)
              : exchange.parts[i].gatherIn(kind == Kind::Gather ? buffers[bytes.size() + i]
                                                                : exchange.operands.data())));
    }
    if (exchange.isLarge())
      hasWork.notify_one();
  }

  void wait(Exchange &exchange) {
    constexpr double kSpinSeconds = 0.002;
    for (cluster::AwakeClock clock; !advance(exchange);) {
      cluster.throwIfOver();
      cluster.markWaiting();
      if (aborted)
        throw Aborted();
      double seconds = clock.seconds();
      if (seconds > cluster.timeoutSeconds())
        throw Overdue(std::format(
            "a collective has waited {} s for the other tasks; if a step really takes that long, "
            "raise --timeout, and else see that the tasks can reach each other on any port of {}",
            cluster.timeoutSeconds(), cluster.networkInterface()));
      seconds < kSpinSeconds ? std::this_thread::yield() : std::this_thread::sleep_for(20us);
    }
    if (exchange.operands.size() == 0)
      return;
    int64_t bytes = exchange.collective.bytes.front();
    std::copy_n(exchange.operands.data(), bytes, exchange.total);
    for (int rank = 1; rank < cluster.size(); ++rank)
      reduceInto(exchange.collective, exchange.total, exchange.operands.data() + rank * bytes,
                 bytes);
  }

  /// Returns whether the exchange has ended.
  bool advance(Exchange &exchange) {
    std::lock_guard lock(mutex);
    team->progress();
    while (!exchange.requests.empty() && team->finish(exchange.requests.back()))
      exchange.requests.pop_back();
    if (!exchange.requests.empty())
      return false;
    --underWay;
    return true;
  }

  /// Also when nothing is under way: a peer's collective may end only with this task's answer.
  void keepMoving(const std::stop_token &stop) {
    constexpr int kBurst = 4;
    FlushDenormals flush; // It adds too, and must get the bits that a device would.
    auto needsMoving = [&] { return std::ranges::any_of(exchanges, &Exchange::needsMoving); };
    for (std::unique_lock lock(mutex); !stop.stop_requested() && !aborted;) {
      bool isBusy = needsMoving();
      for (int call = 0; call < (isBusy ? kBurst : 1); ++call)
        team->progress();
      hasWork.wait_for(lock, stop, isBusy ? 500us : 10ms, [&] { return !isBusy && needsMoving(); });
    }
  }

  cluster::Cluster &cluster;
  std::vector<ReplicaRange> tasks;
  std::vector<Exchange> exchanges;
  std::atomic<bool> aborted = false;

  std::mutex mutex; ///< For the team, the requests and their count.
  std::unique_ptr<UccTeam> team;
  int underWay = 0;
  std::condition_variable_any hasWork;
  std::jthread mover;
};

} // namespace

std::unique_ptr<Collectives> joinTasks(cluster::Cluster &cluster, const abi::Schedule &schedule,
                                       std::vector<ReplicaRange> tasks) {
  auto network = std::make_unique<Network>(cluster, schedule, std::move(tasks));
  network->sumKnownValues();
  return network;
}

} // namespace mlc::cpu
