// The tasks of these clusters are threads.
#include "runtime/cluster/cluster.h"
#include "runtime/device/cpu/network.h"
#include "test/unit/cluster/free_port.h"

#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <numeric>
#include <random>

namespace mlc::cluster {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Kind = abi::Collective::Kind;

/// Returns what `work` does in each task. They leave together.
template <typename Work>
auto inEachTask(int size, Work work) {
  Place place{.names = std::vector<std::string>(size, "task"),
              .chief = {"127.0.0.1", testing::freePort()},
              .listenHost = "127.0.0.1"};
  using Result = std::invoke_result_t<Work, Cluster &>;
  std::vector<std::future<Result>> tasks;
  for (place.rank = 0; place.rank < size; ++place.rank)
    tasks.push_back(std::async(std::launch::async, [place, work] {
      Cluster cluster(place, {.purpose = Purpose::Count, .timeoutSeconds = 100}, [](auto &) {});
      Result result = work(cluster);
      cluster.allGather("");
      EXPECT_FALSE(cluster.finish({}).isFailure());
      return result;
    }));
  std::vector<Result> results;
  for (std::future<Result> &task : tasks)
    results.push_back(task.get());
  return results;
}

/// Runs the collective among tasks that have these replicas. Each fills its own buffer.
std::vector<std::vector<float>> exchange(abi::Collective collective, int replicas, int size,
                                         std::function<std::vector<float>(ReplicaRange)> fill) {
  abi::Schedule schedule{.replicas = replicas, .collectives = {std::move(collective)}};
  std::vector<ReplicaRange> ranges = divideReplicas(replicas, size);
  return inEachTask(size, [&](Cluster &cluster) {
    std::unique_ptr<Collectives> network = cpu::joinTasks(cluster, schedule, ranges);
    std::vector<float> values = fill(ranges[cluster.rank()]);
    network->start(0, std::array<void *, 2>{values.data(), values.data()});
    network->wait(0);
    cluster.allGather("");
    return values;
  });
}

TEST(Cluster, CarriesMessagesLargerThanASocketHolds) {
  auto part = [](int rank) { return std::string(5 << 20, static_cast<char>('a' + rank)); };
  EXPECT_THAT(inEachTask(3,
                         [&](Cluster &cluster) -> int {
                           return cluster.allGather(part(cluster.rank())) ==
                                  std::vector{part(0), part(1), part(2)};
                         }),
              Each(1));
}

TEST(Network, GivesEveryTaskTheSameBitsOfASum) {
  for (int64_t count : {1, 300, 300'001}) {
    auto fill = [count](ReplicaRange own) {
      std::vector<float> values(count);
      std::mt19937 random(own.first);
      std::ranges::generate(values, [&] { return std::normal_distribution<float>()(random); });
      return values;
    };
    auto sums = exchange({Kind::Sum, abi::DType::F32, {count * 4}}, 6, 6, fill);
    EXPECT_EQ(std::ranges::count(sums, sums.front()), 6);
    for (int64_t rank = 0; rank < 6; ++rank)
      std::ranges::transform(sums[0], fill({rank, 1}), sums[0].begin(), std::minus());
    EXPECT_LT(std::abs(std::ranges::max(sums[0], {}, [](float x) { return std::abs(x); })), 1e-5);
  }
}

TEST(Network, KeepsANanInAMaximumOrMinimum) {
  auto fill = [](ReplicaRange own) {
    return std::vector<float>{static_cast<float>(own.first), own.first == 1 ? NAN : 0};
  };
  EXPECT_THAT(exchange({Kind::Max, abi::DType::F32, {8}}, 3, 3, fill),
              Each(ElementsAre(2, ::testing::IsNan())));
  EXPECT_THAT(exchange({Kind::Min, abi::DType::F32, {8}}, 3, 3, fill),
              Each(ElementsAre(0, ::testing::IsNan())));
}

TEST(Network, GathersUnevenParts) {
  auto fill = [](ReplicaRange own) {
    std::vector<float> values(5, -1);
    std::iota(&values[own.first], &values[own.first] + own.count, own.first);
    return values;
  };
  EXPECT_THAT(exchange({Kind::Gather, abi::DType::F32, {4}}, 5, 3, fill),
              Each(ElementsAre(0, 1, 2, 3, 4)));
}

} // namespace
} // namespace mlc::cluster
