#include "test/unit/cuda_kernels/gpu.h"
#include "test/unit/testing/attention_cases.h"

namespace mlc::test {
namespace {

class Attention : public GpuTest, public testing::WithParamInterface<AttentionCase> {};

TEST_P(Attention, MatchesPlainLoops) {
  AttentionCheck(GetParam()).expectRight([&](const auto &...arguments) {
    return run(arguments...);
  });
}

INSTANTIATE_TEST_SUITE_P(Cases, Attention, testing::ValuesIn(attentionCases()),
                         testing::PrintToStringParamName());

} // namespace
} // namespace mlc::test
