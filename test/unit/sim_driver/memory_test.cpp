#include "test/unit/sim_driver/program.h"

namespace mlc::sim {
namespace {

TEST(SimulatedMemory, IsHugeButFinite) {
  expectPasses([] {
    Gpu gpu;
    size_t huge = size_t(60) << 30, free = 0, total = 0;
    CUdeviceptr first = 0, second = 0;
    ok(cuMemAlloc(&first, huge));
    EXPECT_EQ(first % 512, 256);
    ok(cuMemGetInfo(&free, &total));
    EXPECT_EQ(total - free, huge);
    ok(cuMemsetD32Async(first + huge - kBytes, 7, kCount, gpu.a));
    EXPECT_EQ(gpu.read(first + huge - kBytes, gpu.a), all(7));
    EXPECT_EQ(cuMemAlloc(&second, huge), CUDA_ERROR_OUT_OF_MEMORY);
    ok(cuMemFree(first));
    ok(cuMemAlloc(&second, huge));
  });
}

TEST(SimulatedMemory, IsCopiedInEveryDirection) {
  expectPasses([] {
    Gpu gpu;
    CUdeviceptr x = gpu.allocate(), y = gpu.allocate();
    std::vector<int> values = all(5);
    ok(cuMemcpyHtoD(x, values.data(), kBytes));
    values = all(0);
    ok(cuMemcpyDtoD(y, x, kBytes));
    ok(cuMemcpyDtoH(values.data(), y, kBytes));
    EXPECT_EQ(values, all(5));
  });
}

TEST(SimulatedMemory, EndsAtItsLastByte) {
  expectCaught("out of bounds: 4 bytes at offset 1200 of an allocation of 1200 bytes", [] {
    Gpu gpu;
    gpu.increment(gpu.a, gpu.allocate() + 4, gpu.filled(1));
    cuCtxSynchronize();
  });
  expectCaught("out of bounds: 4 bytes at offset -4", [] {
    Gpu gpu;
    gpu.increment(gpu.a, gpu.allocate(), gpu.filled(1) - 4);
    cuCtxSynchronize();
  });
  expectCaught("cuMemsetD8: out of bounds", [] { cuMemsetD8(Gpu().allocate(), 0, kBytes + 1); });
  expectCaught("out of bounds: 1200 bytes at offset 4 of a pinned buffer", [] {
    Gpu gpu;
    cuMemcpyHtoDAsync(gpu.allocate(), gpu.allocatePinned() + 1, kBytes, gpu.a);
  });
}

TEST(SimulatedMemory, StartsUninitialized) {
  expectCaught("uninitialized memory: nothing has written offset 1199", [] {
    Gpu gpu;
    CUdeviceptr data = gpu.allocate();
    ok(cuMemsetD8Async(data, 0, kBytes - 1, gpu.a));
    gpu.increment(gpu.a, data, data);
    cuCtxSynchronize();
  });
}

TEST(SimulatedMemory, IsGoneOnceFreed) {
  expectCaught("use after free", [] {
    Gpu gpu;
    CUdeviceptr data = gpu.filled(1);
    ok(cuMemFree(data));
    gpu.increment(gpu.a, gpu.allocate(), data);
    cuCtxSynchronize();
  });
  expectCaught("cuMemFree: use after free", [] {
    CUdeviceptr data = Gpu().allocate();
    ok(cuMemFree(data));
    cuMemFree(data);
  });
  expectCaught("use after free: the pinned buffer", [] {
    Gpu gpu;
    int *host = gpu.allocatePinned();
    ok(cuMemFreeHost(host));
    cuMemcpyHtoDAsync(gpu.allocate(), host, kBytes, gpu.a);
  });
}

TEST(SimulatedMemory, IsOutOfTheHostsReach) {
  EXPECT_EXIT(*reinterpret_cast<volatile int *>(Gpu().allocate()) = 1,
              testing::KilledBySignal(SIGSEGV), "");
}

} // namespace
} // namespace mlc::sim
