#include "kernels/cuda/flash/attention.h"
#include "test/unit/cuda_kernels/gpu.h"
#include "test/unit/testing/attention_cases.h"

#include <bit>
#include <set>

namespace mlc::test {
namespace {

using Kind = abi::LibraryCall::Kind;

class FlashAttention : public GpuTest {
protected:
  void SetUp() override {
    if (!isSimulated() && !isCudnns({.queries = 64, .keys = 64, .depth = 64, .valueDepth = 64}))
      GTEST_SKIP() << "this GPU, or this cuDNN, has no flash attention that mlc can use";
  }

  static abi::LibraryCall inBfloat16(const abi::Attention &call, Kind kind = Kind::Attention) {
    return {.kind = kind, .attention = call, .factorType = abi::DType::BF16};
  }

  /// mlc's own kernels need no scratch memory.
  bool isCudnns(const abi::Attention &call) {
    return library->plan(inBfloat16(call))->scratchBytes() > 0;
  }

  void expectRight(const AttentionCase &test, bool byCudnn) {
    AttentionCheck(test, abi::DType::BF16).expectRight([&](const auto &call, const auto &...rest) {
      EXPECT_EQ(library->plan(call)->scratchBytes() > 0, byCudnn);
      return run(call, rest...);
    });
  }
};

class FlashCases : public FlashAttention, public testing::WithParamInterface<AttentionCase> {};

TEST_P(FlashCases, MatchPlainLoops) {
  const std::set<std::string> kOwn = {"one_of_each", "additive", "dropout"};
  expectRight(GetParam(), !kOwn.contains(GetParam().name));
}

INSTANTIATE_TEST_SUITE_P(Cases, FlashCases, testing::ValuesIn(attentionCases()),
                         testing::PrintToStringParamName());

TEST_F(FlashAttention, TakesALargeBatchInRounds) {
  constexpr int64_t kBytesOfARow = 2 * 128 * 128 * 2;
  library = cuda::createFlashAttentionLibrary(stream, 2 * kBytesOfARow);
  abi::Attention call{.rows = 6, .queries = 11, .keys = 9, .heads = 2, .depth = 8, .causal = true};
  // The second round ends with a row that is not valid, and the third has no other.
  expectRight({"", call, {2, 1, 1}, {6, 1, 11}, 3}, true);
}

TEST_F(FlashAttention, KeepsItsScratchMemoryWithinBounds) {
  abi::Attention call{
      .queries = 1024, .keys = 1024, .heads = 8, .keyHeads = 8, .depth = 64, .valueDepth = 64};
  for (int64_t rows : {64, 640}) {
    call.rows = rows;
    int64_t bytes = library->plan(inBfloat16(call, Kind::AttentionGrad))->scratchBytes();
    EXPECT_TRUE(bytes > 256 << 20 && bytes < 512 << 20) << bytes;
  }
  call.queries = call.keys = 1 << 14;
  EXPECT_FALSE(isCudnns(call));
}

TEST_F(FlashAttention, RoundsToTheNearestAndKeepsNan) {
  abi::Attention call{.queries = 2, .keys = 2, .depth = 8, .valueDepth = 4};
  placeParts(call, {1, 1, 1});
  float nan = std::bit_cast<float>(0x7FFFFFFF), unit = 0x1p-7F;
  Floats value = {1 + unit / 2, 1 + 3 * unit / 2, -1 - 0.6F * unit, nan};
  value.insert(value.end(), {value[0], value[1], value[2], 0});
  Floats output = fromBytes<float>(
      run(inBfloat16(call),
          {toBytes(Floats(16)), toBytes(Floats(16)), toBytes(value), toBytes(std::vector{1})},
          {unwritten(8), unwritten(4)})[0]);
  EXPECT_EQ(Floats(output.begin(), output.begin() + 3), (Floats{1, 1 + 2 * unit, -1 - unit}));
  EXPECT_TRUE(std::isnan(output[3]));
}

} // namespace
} // namespace mlc::test
