// The compiler's tests hold recurrences against their scans. These are about large teams.
#include "kernels/cpu/library.h"
#include "runtime/device/cpu/threads.h"
#include "test/unit/cpu_products/trial.h"

#include <algorithm>
#include <cmath>

namespace mlc::test {
namespace {

using enum LibraryCall::Kind;

/// All buffers after the call. Each is as large as the largest, and starts with the same numbers.
std::vector<Floats> buffersAfter(const LibraryCall &call, int threads) {
  constexpr int kMostBuffers = 11, kMask = 3;
  const abi::Recurrence &sizes = call.recurrence;
  Floats numbers(4 * sizes.units * std::max(sizes.units, sizes.rows * sizes.steps));
  for (int64_t index = 0; index < std::ssize(numbers); ++index)
    numbers[index] = static_cast<float>(index * index % 1009 - 504) / 4096;
  std::vector<Floats> buffers(kMostBuffers, numbers);
  std::vector<uint8_t> mask(sizes.rows * sizes.steps, 1);
  void *addresses[kMostBuffers];
  for (int index = 0; index < kMostBuffers; ++index)
    addresses[index] = buffers[index].data();
  addresses[kMask] = mask.data();

  cpu::ThreadLimit limit(threads);
  std::unique_ptr<abi::Library> library(mlc_create_cpu_library(nullptr));
  auto plan = library->plan(call);
  Floats scratch(plan->scratchBytes() / sizeof(float), NAN);
  plan->run(addresses, reinterpret_cast<std::byte *>(scratch.data()));
  return buffers;
}

TEST(CpuRecurrence, GivesTheSameBitsWhenThreadsOutnumberTheKernelsParts) {
  using enum abi::Recurrence::Cell;
  for (LibraryCall::Vectors build : usableBuilds())
    for (LibraryCall::Kind kind : {Recur, RecurGrad})
      for (abi::Recurrence sizes : {abi::Recurrence{Lstm, 32, 3, 256}, {Gru, 19, 3, 227}}) {
        LibraryCall call{.kind = kind, .vectors = build};
        call.recurrence = sizes;
        std::vector<Floats> expected = buffersAfter(call, 1);
        for (int threads : {3, 11, 24})
          EXPECT_TRUE(buffersAfter(call, threads) == expected) << threads << " threads";
      }
}

} // namespace
} // namespace mlc::test
