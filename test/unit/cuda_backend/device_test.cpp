// The conformance suite, and what else holds on any GPU.
#include "runtime/device/cuda/gpu.h"
#include "test/unit/cuda_backend/subject.h"

#include <cmath>
#include <format>
#include <set>
#include <thread>

namespace mlc::testing {

MLC_TEST_BACKEND(Cuda, cudaSubject());

namespace {

using Floats = std::vector<float>;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ThrowsMessage;

class CudaDevice : public ::testing::Test {
protected:
  void TearDown() override { onLibraryCall = nullptr; }
};

TEST_P(Conformance, KeepsLargeBatchesApartWhileTheHostRunsAhead) {
  constexpr int64_t kCount = 30'000;
  addRunningTotal(*this, kCount);
  Floats values(kCount * replicas()), totals(2);
  for (int step = 1; step <= 12; ++step) {
    std::ranges::fill(values, step * step);
    call("step", values);
  }
  call("read", totals);
  EXPECT_THAT(totals, Each(650 * replicas()));
}

TEST_F(CudaDevice, SumsItsReplicasInTheirOrderAtAnyAlignment) {
  constexpr int kReplicas = 5, kCount = 2'051;
  Floats values(size_t{kReplicas} * kCount), expected(kCount), sums(kCount);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = std::tan(static_cast<float>(i));
    expected[i % kCount] += values[i];
  }
  for (int64_t offset : {0, 4}) {
    Rig rig(cudaSubject(), {kReplicas, 1});
    auto [start, wait] = rig.addSum(arena(offset), kCount);
    rig.add({"sum",
             true,
             {split(4 * kCount)},
             {mirrored(4 * kCount)},
             {copy(external(0), arena(offset), 4 * kCount), start, wait,
              copy(arena(offset), external(1), 4 * kCount)}});
    rig.call("sum", values, sums);
    EXPECT_EQ(sums, expected) << offset;
  }
}

TEST_F(CudaDevice, AlignsEveryArgumentAndResult) {
  Rig rig(cudaSubject(), {3, 1});
  rig.add({"look",
           true,
           {split(4), mirrored(12), split(20)},
           {mirrored(4), split(4)},
           {libraryCall({external(0), external(1), external(2), external(3), external(4)})}});
  std::set<uint64_t> addresses;
  onLibraryCall = [&](CUstream, void *const *buffers, std::byte *) {
    for (void *buffer : std::span(buffers, 5))
      addresses.insert(cuda::onGpu(buffer));
  };
  Floats host(15);
  rig.call("look", host, host, host, host, host);
  EXPECT_EQ(addresses.size(), 13) << "only the mirrored argument is shared";
  for (uint64_t address : addresses)
    EXPECT_EQ(address % abi::kGpuAlignment, 0);
}

TEST_F(CudaDevice, PassesAKernelFiveHundredBuffers) {
  constexpr int kBuffers = 500;
  Rig rig(cudaSubject(), {1, 1});
  std::string parameters;
  abi::Command command{abi::Command::Kind::Kernel, 0, 1};
  for (int i = 0; i < kBuffers; ++i) {
    parameters += std::format("{}.param .u64 p{}", i ? ", " : "", i);
    command.buffers.push_back({abi::Space::External, 0, 4 * i});
  }
  rig.schedule.gpu = {{"last"},
                      R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry last()" + parameters +
                          R"() {
  .reg .pred %p<2>;
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  mov.u32 %r1, %tid.x;
  setp.eq.u32 %p1, %r1, 255;
  ld.param.u64 %rd1, [p499];
  cvta.to.global.u64 %rd2, %rd1;
  @%p1 st.global.u32 [%rd2], %r1;
  ret;
})"};
  rig.add({"mark", true, {}, {mirrored(4 * kBuffers)}, {command}});
  std::vector<int32_t> marks(kBuffers);
  rig.call("mark", marks);
  EXPECT_EQ(marks.back(), abi::kGpuBlockThreads - 1);
}

TEST_F(CudaDevice, ReplaysAGraphWithItsScratchAfterALargerOneIsNeeded) {
  Rig rig(cudaSubject(), {1, 1});
  rig.schedule.libraryCalls = {{abi::LibraryCall::Kind::PutRows, {{4}}},
                               {abi::LibraryCall::Kind::PutRows, {{1 << 20}}}};
  for (int call : {0, 1})
    rig.add({call ? "large" : "small",
             true,
             {mirrored(4)},
             {mirrored(4)},
             {libraryCall({external(0), external(1)}, call)}});
  int issued = 0;
  onLibraryCall = [&](CUstream stream, void *const *buffers, std::byte *scratch) {
    ++issued;
    cuda::copyOnGpu(stream, scratch, buffers[0], 4);
    cuda::copyOnGpu(stream, buffers[1], scratch, 4);
  };
  Floats argument(1), result(1);
  for (const char *function : {"small", "small", "small", "large", "small", "large", "large"}) {
    ++argument[0];
    rig.call(function, argument, result);
    EXPECT_EQ(result, argument);
  }
  EXPECT_EQ(issued, 4) << "each function is issued to warm up, and to be captured";
}

TEST_F(CudaDevice, KeepsOneCopyOfTheStateToSaveAndRestore) {
  Rig rig(cudaSubject(), {3, 1});
  abi::Command look = libraryCall({external(0)});
  rig.add({abi::entry::kRestore, true, {mirrored(8)}, {}, {look, copy(external(0), state(), 8)}});
  rig.add({abi::entry::kSave, false, {}, {mirrored(8)}, {look, copy(state(), external(0), 8)}});
  std::set<void *> copies;
  onLibraryCall = [&](CUstream, void *const *buffers, std::byte *) { copies.insert(buffers[0]); };
  for (float value : {1, 2, 3}) {
    Floats given = {value, -value}, saved(2);
    rig.call(abi::entry::kRestore, given);
    rig.call(abi::entry::kSave, saved);
    EXPECT_EQ(saved, given);
  }
  EXPECT_EQ(copies.size(), 1);
}

TEST_F(CudaDevice, ServesAnyThreadAndLeavesItWithoutAContext) {
  Rig rig(cudaSubject(), {2, 1});
  addRunningTotal(rig, 1);
  Floats values = {1, 2}, totals(2);
  for (int step = 0; step < 3; ++step)
    std::jthread([&] { rig.call("step", values); });
  rig.call("read", totals);
  EXPECT_THAT(totals, Each(9));

  struct {
    cuda::SharedLibrary library{cuda::Component::Driver};
    MLC_CUDA_FUNCTION(cuCtxGetCurrent)
  } api;
  CUcontext current = nullptr;
  ASSERT_EQ(api.cuCtxGetCurrent(&current), CUDA_SUCCESS);
  EXPECT_EQ(current, nullptr);
}

TEST_F(CudaDevice, SaysHowMuchMemoryItNeeds) {
  Rig rig(cudaSubject(), {2, 1});
  rig.schedule.arenaBytes = int64_t{1} << 40;
  EXPECT_THAT([&] { rig.executable(); },
              ThrowsMessage<std::runtime_error>(ContainsRegex(
                  "^gpu:0 .* has too little memory: the model needs at least 2048.0 GiB, and "
                  "[0-9.]+ GiB of its [0-9.]+ GiB are free; .*smaller --batch-size")));
}

TEST_F(CudaDevice, FindsThatAPlanDoesNotFitWhenItIsPrepared) {
  Rig rig(cudaSubject(), {1, 1});
  rig.schedule.libraryCalls[0].shapes = {{int64_t{1} << 40}};
  rig.add({"train", true, {}, {}, {libraryCall({})}});
  rig.add({"predict"});
  rig.executable().call("predict", {});
  std::string_view train = "train";
  EXPECT_THAT([&] { rig.executable().prepare({&train, 1}); },
              ThrowsMessage<std::runtime_error>(ContainsRegex("needs at least 1024.1 GiB")));
}

} // namespace
} // namespace mlc::testing
