#include "runtime/abi/onednn_calls.h"
#include "test/unit/cpu_products/trial.h"

#include <cmath>

namespace mlc::test {
namespace {

using enum LibraryCall::Epilogue;
constexpr double kTolerance = 4e-6;

struct Sizes {
  int64_t m, n, k, batch = 1;
};

/// `orders` has a bit for each factor that is stored by columns.
LibraryCall matmul(Sizes sizes, int orders = 0, LibraryCall::Epilogue epilogue = None) {
  auto [m, n, k, batch] = sizes;
  auto strides = [](int64_t rows, int64_t columns, bool byColumns) {
    return abi::Shape{rows * columns, byColumns ? 1 : columns, byColumns ? rows : 1};
  };
  return {.shapes = {{batch, m, k}, {batch, k, n}, {batch, m, n}},
          .strides = {strides(m, k, orders & 1), strides(k, n, orders & 2), strides(m, n, false)},
          .epilogue = epilogue};
}

void checkEveryOrder(Sizes sizes, LibraryCall::Epilogue epilogue = None) {
  for (int orders = 0; orders < 4; ++orders)
    EXPECT_TRUE(isRightInEachBuild(matmul(sizes, orders, epilogue), kTolerance)) << orders;
}

TEST(CpuMatmul, HasEverySizeOfTile) {
  for (int64_t m = 2; m <= 7; ++m)
    for (int64_t n : {2, 8, 10, 16, 23, 32, 40, 63, 64, 65})
      checkEveryOrder({m, n, m + n % 5 - 1});
}

TEST(CpuMatmul, CrossesTheEdgesOfItsBlocks) {
  for (Sizes sizes : {Sizes{101, 19, 257}, {13, 531, 515}, {197, 70, 37}, {5, 2100, 9}})
    checkEveryOrder(sizes);
}

TEST(CpuMatmul, CutsALongSumIntoParts) {
  checkEveryOrder({37, 10, 4099});
  checkEveryOrder({37, 10, 1031}, BiasRelu);
}

TEST(CpuMatmul, TakesBatches) {
  checkEveryOrder({17, 9, 33, 5});
  checkEveryOrder({128, 32, 128, 3});
}

TEST(CpuMatmul, AppliesItsEpilogueAfterTheLastBlock) {
  checkEveryOrder({20, 301, 600}, Bias);
  checkEveryOrder({20, 301, 600}, BiasRelu);
}

TEST(CpuMatmul, IsRightAtTheWorkloadsSizes) {
  for (const LibraryCall &call : {matmul({128, 512, 784}, 0, BiasRelu), matmul({784, 512, 128}, 1),
                                  matmul({128, 512, 256}, 2), matmul({4096, 384, 128}, 0, Bias),
                                  matmul({4096, 128, 512}, 2), matmul({128, 512, 4096}, 1)})
    EXPECT_TRUE(isRightInEachBuild(call, kTolerance));
}

TEST(CpuMatmul, LeavesVectorsToOneDnnAndAddsTheirEpilogue) {
  for (Sizes sizes : {Sizes{1, 50, 70}, {50, 1, 70}}) {
    Trial trial(matmul(sizes, 0, BiasRelu));
    EXPECT_TRUE(abi::needsOneDnn(trial.call));
    EXPECT_TRUE(trial.isRight(trial.run(), kTolerance));
  }
}

TEST(CpuMatmul, KeepsANanInItsRowAndThroughARelu) {
  for (int64_t n : {1, 21}) {
    Trial trial(matmul({9, n, 30}, 0, BiasRelu));
    trial.first[4 * 30 + 7] = NAN;
    Floats result = trial.run();
    for (int64_t index = 0; index < 9 * n; ++index)
      EXPECT_EQ(std::isnan(result[index]), index / n == 4) << index;
  }
}

} // namespace
} // namespace mlc::test
