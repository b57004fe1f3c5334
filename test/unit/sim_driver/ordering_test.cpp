#include "test/unit/sim_driver/program.h"

namespace mlc::sim {
namespace {

enum class Omit : uint8_t { Nothing, WaitForCopy, WaitForKernel, WaitForPinned };

/// Double-buffered input on a copy stream.
void feedSteps(Omit omitted) {
  Gpu gpu;
  struct Slot {
    int *host = Gpu::allocatePinned();
    CUdeviceptr device = Gpu::filled(0);
    CUevent copied = Gpu::event(), used = Gpu::event();
  } slots[2];
  CUdeviceptr result = gpu.allocate();
  for (int step = 0; step < 6; ++step) {
    Slot &slot = slots[step % 2];
    if (omitted != Omit::WaitForPinned)
      ok(cuEventSynchronize(slot.copied));
    std::fill_n(slot.host, kCount, step);
    if (omitted != Omit::WaitForKernel)
      ok(cuStreamWaitEvent(gpu.b, slot.used, 0));
    ok(cuMemcpyHtoDAsync(slot.device, slot.host, kBytes, gpu.b));
    ok(cuEventRecord(slot.copied, gpu.b));
    if (omitted != Omit::WaitForCopy)
      ok(cuStreamWaitEvent(gpu.a, slot.copied, 0));
    gpu.increment(gpu.a, result + step * 200, slot.device, 50);
    ok(cuEventRecord(slot.used, gpu.a));
  }
  std::vector<int> values = gpu.read(result, gpu.a);
  for (size_t i = 0; i < kCount; ++i)
    EXPECT_EQ(values[i], i / 50 + 1);
}

TEST(SimulatedStreams, RunADoubleBufferedPipeline) {
  expectPasses([] { feedSteps(Omit::Nothing); });
}

TEST(SimulatedStreams, CatchEachMissingWaitOfThePipeline) {
  expectCaught("race: .*cuMemcpyHtoDAsync in stream 2", [] { feedSteps(Omit::WaitForCopy); });
  expectCaught("race: .*kernel increment in stream 1", [] { feedSteps(Omit::WaitForKernel); });
  expectCaught("pinned buffer reused early", [] { feedSteps(Omit::WaitForPinned); });
}

TEST(SimulatedStreams, CatchARaceWithWorkThatIsNeverAwaited) {
  expectCaught("race", [] {
    Gpu gpu;
    CUdeviceptr data = gpu.allocate();
    ok(cuMemsetD32Async(data, 1, kCount, gpu.b));
    gpu.read(data, gpu.a);
  });
}

TEST(SimulatedStreams, ShareReadsAndInterleaveWrites) {
  expectPasses([] {
    Gpu gpu;
    CUdeviceptr from = gpu.filled(1), to = gpu.allocate();
    gpu.increment(gpu.a, to, from, kCount / 2, 2);
    gpu.increment(gpu.b, to + 4, from, kCount / 2, 2);
    gpu.order(gpu.b, gpu.a);
    EXPECT_EQ(gpu.read(to, gpu.a), all(2));
  });
}

TEST(SimulatedStreams, AreOrderedThroughTheHost) {
  for (bool polls : {false, true})
    expectPasses([&] {
      Gpu gpu;
      CUdeviceptr data = gpu.filled(1);
      gpu.increment(gpu.a, data, data);
      EXPECT_EQ(cuStreamQuery(gpu.a), CUDA_ERROR_NOT_READY);
      ok(polls ? cuStreamQuery(gpu.a) : cuStreamSynchronize(gpu.a));
      gpu.increment(gpu.b, data, data);
      EXPECT_EQ(gpu.read(data, gpu.b), all(3));
    });
}

TEST(SimulatedStreams, FollowTheLegacyStreamOnlyIfBlocking) {
  auto uploadThenUse = [](unsigned flags) {
    Gpu gpu;
    CUstream stream = nullptr;
    ok(cuStreamCreate(&stream, flags));
    CUdeviceptr data = gpu.filled(0);
    ok(cuMemcpyHtoD(data, all(1).data(), kBytes));
    gpu.increment(stream, data, data);
    EXPECT_EQ(gpu.read(data, stream), all(2));
  };
  expectPasses([&] { uploadThenUse(CU_STREAM_DEFAULT); });
  expectCaught("race: .*cuMemcpyHtoD .which returns before it is done",
               [&] { uploadThenUse(CU_STREAM_NON_BLOCKING); });
}

TEST(SimulatedStreams, LandDownloadsOnlyOnceAwaited) {
  expectPasses([] {
    Gpu gpu;
    int *host = gpu.allocatePinned();
    CUdeviceptr data = gpu.filled(4), copy = gpu.allocate();
    host[0] = 4;
    ok(cuMemcpyDtoHAsync(host, data, kBytes, gpu.a));
    ok(cuStreamSynchronize(gpu.b));
    EXPECT_NE(host[0], 4);
    ok(cuMemcpyHtoDAsync(copy, host, kBytes, gpu.a));
    EXPECT_EQ(gpu.read(copy, gpu.a), all(4));
    EXPECT_EQ(host[0], 4);
  });
}

TEST(SimulatedStreams, TimeTheirEvents) {
  expectPasses([] {
    Gpu gpu;
    CUevent events[2];
    for (CUevent &event : events) {
      ok(cuEventCreate(&event, CU_EVENT_DEFAULT));
      ok(cuEventRecord(event, gpu.a));
    }
    float milliseconds = -1;
    EXPECT_EQ(cuEventElapsedTime(&milliseconds, events[0], events[1]), CUDA_ERROR_NOT_READY);
    ok(cuEventSynchronize(events[1]));
    ok(cuEventElapsedTime(&milliseconds, events[0], events[1]));
    EXPECT_GE(milliseconds, 0);
  });
}

} // namespace
} // namespace mlc::sim
