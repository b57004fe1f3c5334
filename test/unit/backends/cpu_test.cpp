// What the CPU promises beyond the conformance suite.
#include "runtime/device/cpu/cores.h"
#include "test/unit/backends/cpu_subject.h"

#include <xmmintrin.h>

#include <cmath>
#include <set>
#include <thread>

namespace mlc::testing {
namespace {

void addReduction(Rig &rig, abi::Collective::Kind kind, int64_t bytes) {
  auto [start, wait] = rig.add({kind, abi::DType::F32, {bytes}}, {external(1)});
  rig.add({"reduce",
           true,
           {split(bytes)},
           {mirrored(bytes)},
           {copy(external(0), external(1), bytes), start, wait}});
}

TEST(SharedMemory, SumsInTheOrderOfTheReplicasOnAnyBinding) {
  constexpr int kReplicas = 5, kCount = 70'000;
  std::vector<float> values(size_t{kReplicas} * kCount), expected(kCount), sums(kCount);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = std::tan(static_cast<float>(i));
    expected[i % kCount] += values[i];
  }
  for (int devices = 1; devices <= kReplicas; ++devices) {
    Rig rig(cpuSubject(), {kReplicas, devices});
    addReduction(rig, abi::Collective::Kind::Sum, 4 * kCount);
    rig.call("reduce", values, sums);
    EXPECT_EQ(sums, expected) << devices;
  }
}

TEST(Timing, TakesFewerCallsOfALongFunctionAndThenWholeLoops) {
  struct Case {
    int64_t iterations, calls, spans;
  };
  for (auto [iterations, calls, spans] : {Case{20'000, 2, 80'000}, Case{60'000, 5, 10}}) {
    Rig rig(cpuSubject(), {2, 1});
    rig.add({"long", true, {}, {}, {loop(iterations, {accumulate(arena(), state(), 1)})}});
    EXPECT_EQ(rig.executable().startTiming("long", 5), calls);
    for (int call = 0; call < 6; ++call)
      rig.call("long");
    EXPECT_EQ(std::ssize(rig.executable().stopTiming().devices.front().spans), spans);
  }
}

TEST(FloatMode, KernelsIgnoreTheCallersAndLeaveItAsItWas) {
  static constexpr abi::Kernel kKernels[] = {[](void *const *buffers, int64_t, int64_t) {
    *static_cast<unsigned *>(buffers[0]) = _MM_GET_ROUNDING_MODE() | _MM_GET_EXCEPTION_MASK();
  }};
  Subject subject = cpuSubject();
  subject.image.kernels = kKernels;
  Rig rig(subject, {1, 1});
  rig.add({"look",
           true,
           {},
           {split(sizeof(unsigned))},
           {{abi::Command::Kind::Kernel, 0, 1, {external(0)}}}});
  std::vector<unsigned> inKernel(1);

  const unsigned usual = _mm_getcsr(), odd = (_MM_MASK_MASK & ~_MM_MASK_DIV_ZERO) | _MM_ROUND_UP;
  _mm_setcsr(odd);
  rig.call("look", inKernel);
  unsigned afterwards = _mm_getcsr() & ~_MM_EXCEPT_MASK;
  _mm_setcsr(usual);
  EXPECT_EQ(inKernel.front(), _MM_ROUND_NEAREST | _MM_MASK_MASK);
  EXPECT_EQ(afterwards, odd);
}

struct Whereabouts {
  std::thread::id thread;
  cpu::Cores cores;
  const void *address;
};

/// Where each of `tasks` tasks ran, for one replica after another.
std::vector<Whereabouts> locate(int replicas, int threads, int tasks = 1) {
  static constexpr abi::Kernel kKernels[] = {[](void *const *buffers, int64_t begin, int64_t end) {
    auto *places = static_cast<Whereabouts *>(buffers[0]);
    for (int64_t task = begin; task < end; ++task)
      places[task] = {std::this_thread::get_id(), cpu::allowedCores(), places + task};
  }};
  Subject subject = cpuSubject();
  subject.image.kernels = kKernels;
  Rig rig(subject, {replicas, threads});
  rig.add({"locate",
           true,
           {},
           {split(tasks * int64_t{sizeof(Whereabouts)})},
           {{abi::Command::Kind::Kernel, 0, tasks, {external(0)}}}});
  std::vector<Whereabouts> places(int64_t{replicas} * tasks);
  rig.call("locate", places);
  for (const Whereabouts &place : places)
    EXPECT_EQ(place.address, &place) << "the host's memory was copied";
  return places;
}

size_t countThreads(const std::vector<Whereabouts> &places) {
  std::set<std::thread::id> threads;
  for (const Whereabouts &place : places)
    threads.insert(place.thread);
  return threads.size();
}

TEST(CpuBinding, OneDeviceIsTheCallersThread) {
  for (const Whereabouts &place : locate(3, 1))
    EXPECT_EQ(place.thread, std::this_thread::get_id());
}

TEST(CpuBinding, MoreReplicasThanThreadsShareThem) { EXPECT_EQ(countThreads(locate(8, 3)), 3); }

TEST(CpuBinding, TeamsAreEquallyLarge) {
  EXPECT_EQ(countThreads(locate(2, 4, 8)), 4);
  EXPECT_EQ(countThreads(locate(2, 5, 8)), 4);
}

TEST(CpuBinding, AJobOnAllCoresPinsEveryDeviceButTheCallers) {
  cpu::Cores all = cpu::allowedCores();
  int count = static_cast<int>(all.size());
  std::vector<Whereabouts> places = locate(count, count);
  EXPECT_EQ(places.front().cores, all);
  EXPECT_EQ(cpu::allowedCores(), all);
  std::set<int> taken;
  for (const Whereabouts &place : std::span(places).subspan(1)) {
    ASSERT_EQ(place.cores.size(), 1);
    EXPECT_TRUE(taken.insert(place.cores.front()).second);
  }
}

TEST(CpuBinding, AnyOtherJobIsNotPinned) {
  cpu::Cores all = cpu::allowedCores();
  int count = static_cast<int>(all.size());
  for (int threads : {std::max(count - 1, 1), count + 1})
    for (const Whereabouts &place : locate(threads, threads))
      EXPECT_EQ(place.cores, all);
}

} // namespace
} // namespace mlc::testing
