#include "test/unit/sim_driver/program.h"

#include <thread>

namespace mlc::sim {
namespace {

/// x += 3 through y, with the middle kernel in a branch.
void replayFork(bool waitsForBranch) {
  Gpu gpu;
  CUdeviceptr x = gpu.filled(0), y = gpu.filled(0);
  gpu.beginCapture(gpu.a);
  gpu.increment(gpu.a, y, x);
  gpu.order(gpu.a, gpu.b);
  gpu.increment(gpu.b, y, y);
  if (waitsForBranch)
    gpu.order(gpu.b, gpu.a);
  gpu.increment(gpu.a, x, y);
  gpu.order(gpu.b, gpu.a);
  CUgraphExec exec = gpu.endCapture(gpu.a);
  EXPECT_EQ(gpu.read(x, gpu.a), all(0));
  ok(cuGraphUpload(exec, gpu.a));
  for (CUstream stream : {gpu.a, gpu.a, gpu.b})
    ok(cuGraphLaunch(exec, stream));
  ok(cuGraphExecDestroy(exec));
  EXPECT_EQ(gpu.read(x, gpu.b), all(9));
}

TEST(SimulatedGraphs, ReplayTheirBranches) {
  expectPasses([] { replayFork(true); });
}

TEST(SimulatedGraphs, CatchARaceBetweenBranches) {
  expectCaught("race: .*branch 1 of a graph", [] { replayFork(false); });
}

/// Two increments that one stream captures as branches, of `x` and of `y` or `x` again.
void replayBranchesOfOneStream(bool overlap, bool joins) {
  Gpu gpu;
  CUdeviceptr x = gpu.filled(0), y = overlap ? x : gpu.filled(0);
  auto tip = [&] {
    CUstreamCaptureStatus status{};
    const CUgraphNode *nodes = nullptr;
    size_t count = 0;
    ok(cuStreamGetCaptureInfo(gpu.a, &status, nullptr, nullptr, &nodes, nullptr, &count));
    EXPECT_EQ(count, 1);
    return *nodes;
  };
  auto follow = [&](std::vector<CUgraphNode> nodes) {
    ok(cuStreamUpdateCaptureDependencies(gpu.a, nodes.data(), nullptr, nodes.size(),
                                         CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  };
  gpu.beginCapture(gpu.a);
  gpu.increment(gpu.a, x, x);
  CUgraphNode first = tip();
  follow({});
  gpu.increment(gpu.a, y, y);
  if (joins)
    follow({first, tip()});
  ok(cuGraphLaunch(gpu.endCapture(gpu.a), gpu.a));
  EXPECT_EQ(gpu.read(x, gpu.a), all(1));
}

TEST(SimulatedGraphs, TakeTheDependenciesThatTheyAreGiven) {
  expectPasses([] { replayBranchesOfOneStream(false, true); });
  expectCaught("race: ", [] { replayBranchesOfOneStream(true, true); });
  expectCaught("not been joined", [] { replayBranchesOfOneStream(false, false); });
}

TEST(SimulatedGraphs, ReadPinnedMemoryInEachLaunch) {
  expectPasses([] {
    Gpu gpu;
    int *host = gpu.allocatePinned();
    CUdeviceptr data = gpu.allocate();
    gpu.beginCapture(gpu.a);
    ok(cuMemcpyHtoDAsync(data, host, kBytes, gpu.a));
    CUgraphExec exec = gpu.endCapture(gpu.a);
    for (int value : {1, 2}) {
      std::fill_n(host, kCount, value);
      ok(cuGraphLaunch(exec, gpu.a));
      EXPECT_EQ(gpu.read(data, gpu.a), all(value));
    }
  });
}

TEST(SimulatedGraphs, NeedTheirModules) {
  expectCaught("kernel increment of an unloaded module", [] {
    Gpu gpu;
    gpu.beginCapture(gpu.a);
    gpu.increment(gpu.a, 0, 0);
    CUgraphExec exec = gpu.endCapture(gpu.a);
    ok(cuModuleUnload(gpu.module));
    cuGraphLaunch(exec, gpu.a);
  });
}

TEST(SimulatedCapture, LeavesOtherThreadsAlone) {
  expectPasses([] {
    Gpu gpu;
    gpu.beginCapture(gpu.a);
    std::thread([] { Gpu(1).filled(1); }).join();
    gpu.endCapture(gpu.a);
  });
}

TEST(SimulatedCapture, NeedsANonBlockingStreamAndTheThreadLocalMode) {
  expectCaught("THREAD_LOCAL",
               [] { cuStreamBeginCapture(Gpu().a, CU_STREAM_CAPTURE_MODE_GLOBAL); });
  expectCaught("CU_STREAM_NON_BLOCKING", [] { Gpu().beginCapture(nullptr); });
}

/// In the middle of a capture of the stream `a`.
struct Capturing : Gpu {
  Capturing() {
    ok(cuEventRecord(earlier, b));
    beginCapture(a);
    increment(a, data, data);
    ok(cuEventRecord(captured, a));
  }

  CUdeviceptr data = filled(0);
  CUevent earlier = event(), captured = event();
  CUgraph graph = nullptr;
  int value = 0;
};

struct Rule {
  const char *name;
  int code;
  CUresult (*violate)(Capturing &);
};

void PrintTo(const Rule &rule, std::ostream *stream) { *stream << rule.name; }

constexpr Rule kRules[] = {
    {"Allocating", 900, [](Capturing &c) { return cuMemAlloc(&c.data, 4); }},
    {"Freeing", 900, [](Capturing &c) { return cuMemFree(c.data); }},
    {"Loading", 900, [](Capturing &c) { return cuModuleLoadData(&c.module, kIncrementPtx); }},
    {"SynchronousCopy", 900, [](Capturing &c) { return cuMemcpyDtoH(&c.value, c.data, 4); }},
    {"PageableCopy", 900, [](Capturing &c) { return cuMemcpyHtoDAsync(c.data, &c.value, 4, c.a); }},
    {"SynchronizingTheStream", 900, [](Capturing &c) { return cuStreamSynchronize(c.a); }},
    {"SynchronizingAnother", 900, [](Capturing &c) { return cuStreamSynchronize(c.b); }},
    {"SynchronizingTheContext", 900, [](Capturing &) { return cuCtxSynchronize(); }},
    {"QueryingTheStream", 900, [](Capturing &c) { return cuStreamQuery(c.a); }},
    {"Merging", 902,
     [](Capturing &c) {
       c.beginCapture(c.b);
       return cuStreamWaitEvent(c.b, c.captured, 0);
     }},
    {"EndingOnTheFork", 903,
     [](Capturing &c) {
       c.order(c.a, c.b);
       return cuStreamEndCapture(c.b, &c.graph);
     }},
    {"NotJoining", 904,
     [](Capturing &c) {
       c.order(c.a, c.b);
       c.increment(c.b, c.data, c.data);
       return cuStreamEndCapture(c.a, &c.graph);
     }},
    {"WaitingForTheOutside", 905,
     [](Capturing &c) { return cuStreamWaitEvent(c.a, c.earlier, 0); }},
    {"LegacyStream", 906, [](Capturing &c) { return cuMemsetD8Async(c.data, 0, 1, nullptr); }},
    {"QueryingTheEvent", 907, [](Capturing &c) { return cuEventQuery(c.captured); }},
    {"WaitingForTheEventAfterwards", 907,
     [](Capturing &c) {
       c.endCapture(c.a);
       return cuStreamWaitEvent(c.b, c.captured, 0);
     }},
    {"EndingOnAnotherThread", 908,
     [](Capturing &c) {
       CUresult result{};
       std::thread([&] {
         ok(cuCtxSetCurrent(c.context));
         result = cuStreamEndCapture(c.a, &c.graph);
       }).join();
       return result;
     }},
};

const Environment kReturnsMisuse = {{"GPU_SIM_RETURN_MISUSE", "1"}};

class SimulatedCaptureRule : public testing::TestWithParam<Rule> {};

TEST_P(SimulatedCaptureRule, EndsTheProcessOrGivesItsCode) {
  auto program = [] {
    Capturing capturing;
    EXPECT_EQ(GetParam().violate(capturing), GetParam().code);
  };
  const char *name = nullptr;
  ok(cuGetErrorName(CUresult(GetParam().code), &name));
  expectCaught(name, program);
  expectPasses(program, kReturnsMisuse);
}

INSTANTIATE_TEST_SUITE_P(, SimulatedCaptureRule, testing::ValuesIn(kRules),
                         testing::PrintToStringParamName());

TEST(SimulatedCapture, IsInvalidFromAViolationToItsEnd) {
  expectPasses(
      [] {
        Capturing c;
        cuStreamSynchronize(c.a);
        EXPECT_EQ(cuMemsetD8Async(c.data, 0, 1, c.a), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        EXPECT_EQ(cuStreamEndCapture(c.a, &c.graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        EXPECT_EQ(c.read(c.data, c.a), all(0));
      },
      kReturnsMisuse);
}

} // namespace
} // namespace mlc::sim
