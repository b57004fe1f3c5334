#include "kernels/cpu/library.h"
#include "runtime/device/cpu/threads.h"
#include "test/unit/testing/attention_cases.h"

namespace mlc::test {
namespace {

using Buffers = AttentionCheck::Buffers;
using Vectors = abi::LibraryCall::Vectors;

AttentionCheck::Run runWith(Vectors vectors, int threads) {
  return [=](abi::LibraryCall call, Buffers operands, Buffers results) {
    cpu::ThreadLimit limit(threads);
    call.vectors = vectors;
    std::unique_ptr<abi::Library> library(mlc_create_cpu_library(nullptr));
    auto plan = library->plan(call);
    std::vector<void *> buffers;
    for (Buffers *group : {&operands, &results})
      for (std::vector<std::byte> &buffer : *group)
        buffers.push_back(buffer.data());
    std::vector<std::byte> scratch(plan->scratchBytes(), std::byte{0xFF}); // NaN
    plan->run(buffers.data(), scratch.data());
    return results;
  };
}

class Attention : public testing::TestWithParam<AttentionCase> {};

/// Vectors that this processor lacks give way to narrower ones.
TEST_P(Attention, MatchesPlainLoops) {
  AttentionCheck check(GetParam());
  for (Vectors vectors : {Vectors::Sse2, Vectors::Avx2, Vectors::Avx512})
    check.expectRight(runWith(vectors, 1));
}

/// With many threads the gradient splits each head into blocks.
TEST_P(Attention, GivesTheSameBitsOnAnyThreads) {
  AttentionCheck check(GetParam());
  EXPECT_TRUE(check.expectRight(runWith(Vectors::Avx512, 1)) ==
              check.expectRight(runWith(Vectors::Avx512, 9)));
}

INSTANTIATE_TEST_SUITE_P(Cases, Attention, testing::ValuesIn(attentionCases()),
                         testing::PrintToStringParamName());

TEST(DeepAttention, MatchesPlainLoops) {
  AttentionCheck(
      {"", {.queries = 9, .keys = 70, .depth = 1024, .valueDepth = 515, .scale = 0.03F}, {1, 1, 1}})
      .expectRight(runWith(Vectors::Avx512, 2));
}

} // namespace
} // namespace mlc::test
