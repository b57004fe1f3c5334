#include "test/unit/sim_driver/program.h"

#include <fstream>
#include <thread>
#include <unistd.h>

namespace mlc::sim {
namespace {

std::vector<int> pciBuses() {
  int count = 0;
  ok(cuInit(0));
  ok(cuDeviceGetCount(&count));
  std::vector<int> buses(count);
  for (int device = 0; device < count; ++device)
    ok(cuDeviceGetAttribute(&buses[device], CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
  return buses;
}

CUresult loadModule(const char *image) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  ok(cuInit(0));
  ok(cuDevicePrimaryCtxRetain(&context, 0));
  ok(cuCtxSetCurrent(context));
  return cuModuleLoadData(&module, image);
}

TEST(SimulatedDevices, FollowCudaVisibleDevices) {
  expectPasses([] { EXPECT_EQ(pciBuses(), (std::vector{24, 32, 40, 48})); });
  std::pair<const char *, std::vector<int>> cases[] = {
      {"2,0", {40, 24}}, {"1,-1,2", {32}}, {"3,7,0", {48}}, {"GPU-a35e1d0c-7b3a,GPU-a1", {48, 32}}};
  for (const auto &[list, buses] : cases)
    expectPasses([&] { EXPECT_EQ(pciBuses(), buses); }, {{"CUDA_VISIBLE_DEVICES", list}});
  for (const char *list : {"", "-1", "4", "none", "GPU-a"})
    expectPasses([] { EXPECT_EQ(cuInit(0), CUDA_ERROR_NO_DEVICE); },
                 {{"CUDA_VISIBLE_DEVICES", list}});
}

TEST(SimulatedDevices, FollowTheirSettings) {
  expectPasses([] { EXPECT_EQ(pciBuses().size(), 2); }, {{"GPU_SIM_DEVICES", "2"}});
  expectPasses([] { EXPECT_EQ(cuInit(0), CUDA_ERROR_STUB_LIBRARY); }, {{"GPU_SIM_STUB", "1"}});
  expectCaught("GPU_SIM_DEVICES must be a whole number from 0 to 16, not 'two'", pciBuses,
               {{"GPU_SIM_DEVICES", "two"}});
}

TEST(SimulatedDevices, RefuseCodeThatTheyCannotRun) {
  expectPasses([] { EXPECT_EQ(loadModule("\177ELF"), CUDA_ERROR_NO_BINARY_FOR_GPU); });
  expectPasses([] { EXPECT_EQ(loadModule(kIncrementPtx), CUDA_ERROR_INVALID_PTX); },
               {{"GPU_SIM_ARCH", "70"}});
  expectPasses([] { EXPECT_EQ(loadModule(kIncrementPtx), CUDA_ERROR_UNSUPPORTED_PTX_VERSION); },
               {{"GPU_SIM_DRIVER_VERSION", "10020"}});
  expectCaught("cuModuleLoadData: .*INVALID_PTX", [] { loadModule("not PTX"); });
}

TEST(SimulatedDevices, RefuseLaunchesOfImpossibleShapes) {
  expectCaught("block must be from 1 to 1024, not 1025",
               [] { Gpu().increment(nullptr, 0, 0, 1025); });
  expectCaught("block must be from 1 to 1024, not 0", [] { Gpu().increment(nullptr, 0, 0, 0); });
}

TEST(SimulatedDevices, LogTheCalls) {
  std::string path = testing::TempDir() + "gpu_sim_calls_" + std::to_string(getpid());
  expectPasses(
      [&] {
        Gpu(2).allocate();
        std::string last;
        std::ifstream log(path);
        for (std::string line; std::getline(log, line);)
          last = line;
        EXPECT_EQ(last, "2 cuMemAlloc");
      },
      {{"GPU_SIM_LOG", path}});
  std::remove(path.c_str());
}

TEST(SimulatedContexts, AreCurrentOnOneThread) {
  expectCaught("cuMemAlloc: the thread has no current context", [] {
    Gpu gpu;
    std::thread(Gpu::allocate).join();
  });
}

TEST(SimulatedContexts, KeepTheirObjectsApart) {
  expectCaught("the stream belongs to GPU 0, not to GPU 1", [] {
    Gpu first(0), second(1);
    second.increment(first.a, 0, 0);
  });
  expectCaught("the function belongs to GPU 0, not to GPU 1", [] {
    Gpu first(0), second(1);
    first.increment(second.a, 0, 0);
  });
  expectCaught("the event belongs to GPU 0, not to GPU 1", [] {
    CUevent event = Gpu(0).event();
    cuEventRecord(event, Gpu(1).a);
  });
  expectCaught("kernel increment in stream 1 of GPU 1: .*wrong device", [] {
    CUdeviceptr data = Gpu(0).filled(1);
    Gpu second(1);
    second.increment(second.a, data, data);
    cuCtxSynchronize();
  });
}

TEST(SimulatedContexts, TakeTheirObjectsWithThem) {
  expectCaught("the stream is destroyed", [] {
    Gpu gpu;
    ok(cuDevicePrimaryCtxRelease(0));
    cuStreamSynchronize(gpu.a);
  });
}

} // namespace
} // namespace mlc::sim
