#include "kernels/cpu/library.h"
#include "runtime/abi/onednn_calls.h"
#include "runtime/device/cpu/threads.h"
#include "test/unit/cpu_products/trial.h"

#include <algorithm>
#include <cmath>

namespace mlc::test {
namespace {

using enum LibraryCall::Kind;
using enum LibraryCall::Epilogue;

/// For the worst number of a result.
constexpr double kTolerance = 4e-6, kWinogradTolerance = 2e-5;

struct Layer {
  abi::Shape input, window;
  int64_t filters, stride = 1, padLow = 0, padHigh = padLow, dilation = 1, groups = 1;

  LibraryCall call(LibraryCall::Kind kind, LibraryCall::Epilogue epilogue = None) const {
    abi::Shape filter = window, output = input;
    filter.insert(filter.end(), {input.back() / groups, filters});
    output.back() = filters;
    for (size_t axis = 0; axis < window.size(); ++axis)
      output[axis + 1] =
          (input[axis + 1] + padLow + padHigh - (window[axis] - 1) * dilation - 1) / stride + 1;
    auto each = [&](int64_t value) { return abi::Shape(window.size(), value); };
    return {.kind = kind,
            .shapes = {input, filter, output},
            .windowStrides = each(stride),
            .dilations = each(dilation),
            .padLow = each(padLow),
            .padHigh = each(padHigh),
            .epilogue = epilogue};
  }
};

void checkEveryPass(std::initializer_list<Layer> layers, double tolerance = kTolerance) {
  for (const Layer &layer : layers)
    for (LibraryCall::Kind kind : {Conv, ConvInputGrad, ConvFilterGrad})
      EXPECT_TRUE(isRightInEachBuild(layer.call(kind), tolerance));
}

int64_t scratchBytes(const LibraryCall &call, int threads) {
  cpu::ThreadLimit limit(threads);
  std::unique_ptr<abi::Library> library(mlc_create_cpu_library(nullptr));
  return library->plan(call)->scratchBytes();
}

TEST(CpuConvolution, TakesOneToThreeAxes) {
  checkEveryPass({{{3, 17, 5}, {4}, 7, 1, 3, 0},
                  {{2, 9, 7, 3}, {3, 2}, 5, 1, 1},
                  {{2, 4, 5, 6, 2}, {2, 3, 3}, 9, 2, 1}});
}

TEST(CpuConvolution, TakesStridesDilationsAndUnevenPadding) {
  checkEveryPass({{{2, 10, 11, 6}, {3, 3}, 10, 2, 0, 1},
                  {{2, 11, 12, 3}, {2, 2}, 4, 3},
                  {{2, 9, 8, 17}, {3, 3}, 5, 1, 2, 2, 2},
                  {{1, 7, 6, 65}, {3, 2}, 3, 1, 0, 1, 2},
                  {{2, 3, 2, 64}, {5, 5}, 3, 1, 2},
                  {{1, 4, 4, 64}, {2, 2}, 3, 1, 3}});
}

TEST(CpuConvolution, TakesWindowsOfOnePixel) {
  checkEveryPass({{{3, 5, 7, 19}, {1, 1}, 33},
                  {{3, 5, 8, 19}, {1, 1}, 33, 2},
                  {{3, 5, 8, 1}, {1, 1}, 1, 2},
                  {{1, 1, 1, 4}, {1, 1}, 1}});
}

TEST(CpuConvolution, AppliesItsEpilogue) {
  for (LibraryCall::Epilogue epilogue : {Bias, BiasRelu})
    for (const Layer &layer : {Layer{{2, 6, 7, 40}, {3, 3}, 21}, {{2, 7, 8, 16}, {3, 3}, 80, 1, 1}})
      EXPECT_TRUE(isRightInEachBuild(layer.call(Conv, epilogue), kWinogradTolerance));
}

TEST(CpuConvolution, LeavesGroupsAndLargeLayersOfFewFiltersToOneDnn) {
  for (const Layer &layer :
       {Layer{.input = {2, 6, 7, 6}, .window = {3, 2}, .filters = 9, .groups = 3},
        Layer{{4, 30, 30, 32}, {3, 3}, 3}}) {
    for (const LibraryCall &call :
         {layer.call(Conv, BiasRelu), layer.call(ConvInputGrad), layer.call(ConvFilterGrad)}) {
      Trial trial(call);
      EXPECT_TRUE(abi::needsOneDnn(call));
      EXPECT_TRUE(trial.isRight(trial.run(), 2 * kTolerance));
    }
  }
}

TEST(CpuConvolution, LeavesThinLayersToOneDnnButForTheirFiltersGradient) {
  for (const Layer &layer :
       {Layer{{4, 30, 30, 12}, {3, 3}, 12}, {{2, 20, 20, 16}, {5, 5}, 16, 1, 2}}) {
    EXPECT_FALSE(abi::needsOneDnn(layer.call(ConvFilterGrad)));
    for (const LibraryCall &call : {layer.call(Conv, BiasRelu), layer.call(ConvInputGrad)}) {
      EXPECT_TRUE(abi::needsOneDnn(call));
      EXPECT_TRUE(isRightInEachBuild(call, 2 * kTolerance));
    }
  }
  for (const Layer &layer : {Layer{{64, 32, 32, 3}, {3, 3}, 16},
                             {{64, 32, 32, 16}, {3, 3}, 16},
                             {{64, 32, 32, 12}, {3, 3}, 12, 2},
                             {{64, 32, 32, 32}, {1, 1}, 16}})
    EXPECT_FALSE(abi::needsOneDnn(layer.call(Conv)));
}

// The bands are of images, planes, lines and pixels, mostly with a shorter last one.
TEST(CpuConvolution, SumsTheInputsGradientInBands) {
  for (const Layer &layer : {Layer{{7, 40, 40, 3}, {7, 7}, 9, 1, 3},
                             {{2, 19, 20, 21, 2}, {5, 5, 5}, 9, 1, 2},
                             {{1, 3, 101, 100, 3}, {2, 7, 7}, 9, 1, 1, 0},
                             {{2, 201, 190, 3}, {7, 7}, 9, 2, 3, 2},
                             {{2, 9001, 5}, {31}, 9, 1, 40, 20, 2},
                             {{1, 30001, 3}, {51}, 9, 2, 25}}) {
    Trial trial(layer.call(ConvInputGrad));
    Floats result = trial.run(7);
    EXPECT_TRUE(trial.isRight(result, kTolerance));
    EXPECT_TRUE(trial.run(1) == result);
  }
}

// Ones give each number the count of its terms, so this checks all, even where bands meet.
TEST(CpuConvolution, AddsEachWindowOnceWhereBandsAndThreadsMeet) {
  constexpr int64_t kTaps = 51, kChannels = 3, kFilters = 9;
  for (int64_t length : {1001, 20001}) {
    Trial trial(Layer{{1, length, kChannels}, {kTaps}, kFilters, 1, kTaps - 1}.call(ConvInputGrad));
    std::ranges::fill(trial.first, 1);
    std::ranges::fill(trial.second, 1);
    EXPECT_EQ(std::ranges::count(trial.run(7), kTaps * kFilters), length * kChannels);
  }
}

TEST(CpuConvolution, BoundsItsScratchMemory) {
  Layer volume{{1, 128, 128, 128, 8}, {3, 3, 3}, 16, 1, 1}, sound{{1, 1 << 22, 8}, {9}, 16};
  for (const Layer &layer : {volume, sound})
    EXPECT_LT(scratchBytes(layer.call(ConvInputGrad), 2), 6 << 20);
}

TEST(CpuConvolution, IsRightAtTheWorkloadsSizes) {
  checkEveryPass({{{64, 32, 32, 3}, {3, 3}, 16, 1, 1},
                  {{64, 32, 32, 16}, {3, 3}, 32, 2, 0, 1},
                  {{1, 230, 230, 3}, {7, 7}, 64, 2},
                  {{2, 28, 28, 512}, {1, 1}, 256, 2},
                  {{2, 56, 56, 64}, {1, 1}, 256}});
}

TEST(CpuWinograd, TakesPartialTilesAndBlocks) {
  checkEveryPass({{{3, 7, 10, 16}, {3, 3}, 16, 1, 1},
                  {{2, 13, 9, 24}, {3, 3}, 40},
                  {{9, 3, 4, 80}, {3, 3}, 16, 1, 1},
                  {{2, 6, 8, 16}, {3, 3}, 144, 1, 2, 0},
                  {{2, 4, 4, 16}, {3, 3}, 16, 1, 3},
                  {{11, 19, 21, 16}, {3, 3}, 32, 1, 1}},
                 kWinogradTolerance);
}

TEST(CpuWinograd, IsRightAtTheWorkloadsSizes) {
  checkEveryPass({{{128, 13, 13, 32}, {3, 3}, 64},
                  {{16, 32, 32, 16}, {3, 3}, 16, 1, 1},
                  {{64, 8, 8, 64}, {3, 3}, 64, 1, 1},
                  {{2, 28, 28, 128}, {3, 3}, 128, 1, 1},
                  {{2, 7, 7, 512}, {3, 3}, 512, 1, 1}},
                 kWinogradTolerance);
}

TEST(CpuWinograd, SharesItsFiltersAmongManyThreads) {
  checkEveryPass({{{2, 8, 8, 80}, {3, 3}, 144, 1, 1}}, kWinogradTolerance);
  // One transform takes 38 MB, and a thread's tiles 1.5 MB.
  EXPECT_LT(scratchBytes(Layer{{8, 7, 7, 512}, {3, 3}, 512, 1, 1}.call(Conv), 64), 140'000'000);
}

// The tolerance of a sum without terms is zero.
TEST(CpuWinograd, GivesExactlyZeroForAWindowOfZeros) {
  for (LibraryCall::Kind kind : {Conv, ConvInputGrad}) {
    Trial trial(Layer{{4, 14, 15, 16}, {3, 3}, 16, 1, 1}.call(kind));
    for (int64_t pixel = 0; pixel < 4 * 14 * 15; ++pixel)
      if (pixel * pixel % 23 > 2)
        std::fill_n(trial.first.begin() + pixel * 16, 16, 0);
    Floats result = trial.run();
    EXPECT_GT(std::ranges::count(result, 0), 400);
    EXPECT_TRUE(trial.isRight(result, 10 * kWinogradTolerance));
  }
}

TEST(CpuConvolution, KeepsANanInItsImageAndThroughARelu) {
  for (int64_t stride : {1, 2}) {
    Layer layer{{5, 7, 7, 16}, {3, 3}, 16, stride, 1};
    for (const LibraryCall &call : {layer.call(Conv, BiasRelu), layer.call(ConvInputGrad)}) {
      Trial trial(call);
      Floats clean = trial.run();
      int64_t size = std::ssize(trial.first) / 5;
      std::fill_n(trial.first.begin() + 3 * size, size, NAN);
      Floats result = trial.run();
      for (int64_t index = 0; index < trial.resultSize; ++index)
        ASSERT_TRUE(index * 5 / trial.resultSize == 3 ? std::isnan(result[index])
                                                      : result[index] == clean[index])
            << index;
    }
  }
}

} // namespace
} // namespace mlc::test
