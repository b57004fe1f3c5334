#include "test/unit/cpu_products/trial.h"

#include "kernels/cpu/builds.h"
#include "kernels/cpu/library.h"
#include "kernels/cpu/onednn.h"
#include "runtime/abi/onednn_calls.h"
#include "runtime/device/cpu/threads.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace mlc::test {
namespace {

using enum LibraryCall::Kind;

class Guarded {
public:
  explicit Guarded(int64_t count) : bytes(abi::aligned(4 * count, kPage) + kPage), count(count) {
    start = static_cast<std::byte *>(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start + bytes - kPage, kPage, PROT_NONE);
    std::fill(reinterpret_cast<float *>(start), data() + count, NAN);
  }
  explicit Guarded(const Floats &values) : Guarded(std::ssize(values)) {
    std::ranges::copy(values, data());
  }
  Guarded(const Guarded &) = delete;
  ~Guarded() { munmap(start, bytes); }

  float *data() const { return reinterpret_cast<float *>(start + bytes - kPage) - count; }

private:
  static constexpr int64_t kPage = 4096;
  std::byte *start;
  int64_t bytes, count;
};

Floats randomFloats(int64_t count, unsigned seed) {
  std::minstd_rand random(seed);
  Floats values(count);
  std::ranges::generate(values, [&] { return static_cast<float>(random()) * 0x1p-30F - 1; });
  return values;
}

struct Sum {
  double value = 0, squares = 0;

  void add(double term) {
    value += term;
    squares += term * term;
  }
};

Sum matmulAt(const Trial &trial, int64_t index) {
  const LibraryCall &call = trial.call;
  auto along = [&](int axis) { return index / call.strides[2][axis] % call.shapes[2][axis]; };
  auto at = [&](int factor, int64_t row, int64_t column) {
    const abi::Shape &strides = call.strides[factor];
    return along(0) * strides[0] + row * strides[1] + column * strides[2];
  };
  Sum sum;
  for (int64_t k = 0; k < call.shapes[0][2]; ++k)
    sum.add(double{trial.first[at(0, along(1), k)]} * trial.second[at(1, k, along(2))]);
  return sum;
}

/// The input's pixel under a tap of an output pixel's window, or -1 in the padding.
int64_t pixelUnder(const LibraryCall &call, int64_t pixel, int64_t tap) {
  int64_t found = 0, stride = 1;
  for (size_t axis = call.padLow.size(); axis-- > 0;) {
    int64_t outputs = call.shapes[2][axis + 1], taps = call.shapes[1][axis];
    int64_t at = pixel % outputs * call.windowStrides[axis] + tap % taps * call.dilations[axis] -
                 call.padLow[axis];
    if (at < 0 || at >= call.shapes[0][axis + 1])
      return -1;
    found += at * stride;
    stride *= call.shapes[0][axis + 1];
    pixel /= outputs;
    tap /= taps;
  }
  return found + pixel * stride;
}

Sum convolutionAt(const Trial &trial, int64_t index) {
  const LibraryCall &call = trial.call;
  int64_t channels = call.shapes[0].back(), filters = call.shapes[2].back();
  int64_t seen = call.shapes[1].end()[-2], groupFilters = filters / (channels / seen);
  int64_t taps = abi::elementCount(call.shapes[1]) / seen / filters;
  int64_t pixels = abi::elementCount(call.shapes[2]) / filters, images = call.shapes[0][0];
  Sum sum;
  auto add = [&](int64_t first, int64_t second) {
    sum.add(double{trial.first[first]} * trial.second[second]);
  };
  int64_t filter = index % filters, group = filter / groupFilters;
  if (call.kind == Conv) {
    for (int64_t tap = 0; tap < taps; ++tap)
      if (int64_t under = pixelUnder(call, index / filters, tap); under >= 0)
        for (int64_t c = 0; c < seen; ++c)
          add(under * channels + group * seen + c, (tap * seen + c) * filters + filter);
  } else if (call.kind == ConvFilterGrad) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      if (int64_t under = pixelUnder(call, pixel, index / filters / seen); under >= 0)
        add(under * channels + group * seen + index / filters % seen, pixel * filters + filter);
  } else {
    int64_t image = index / (trial.resultSize / images), channel = index % channels;
    for (int64_t pixel = image * pixels / images; pixel < (image + 1) * pixels / images; ++pixel)
      for (int64_t tap = 0; tap < taps; ++tap)
        if (pixelUnder(call, pixel, tap) == index / channels)
          for (int64_t f = channel / seen * groupFilters, n = 0; n < groupFilters; ++f, ++n)
            add(pixel * filters + f, (tap * seen + channel % seen) * filters + f);
  }
  return sum;
}

} // namespace

Trial::Trial(LibraryCall description) : call(std::move(description)) {
  auto size = [&](int shape) { return abi::elementCount(call.shapes[shape]); };
  first = randomFloats(size(call.kind == ConvInputGrad ? 2 : 0), 1234567);
  second = randomFloats(size(call.kind == ConvFilterGrad ? 2 : 1), 7654321);
  resultSize = size(call.kind == ConvInputGrad ? 0 : call.kind == ConvFilterGrad ? 1 : 2);
  if (call.epilogue != LibraryCall::Epilogue::None)
    bias = randomFloats(call.shapes[2].back(), 999999);
}

Floats Trial::run(int threads) const {
  // The own routines' SSE2 build is reached only when the environment asks for it.
  LibraryCall wide = call;
  wide.vectors = LibraryCall::Vectors::Avx512;
  std::unique_ptr<abi::Library> library(abi::needsOneDnn(wide) ? mlc_create_onednn_library(nullptr)
                                                               : mlc_create_cpu_library(nullptr));
  cpu::ThreadLimit limit(threads);
  std::unique_ptr<cpu::Plan> plan = library->plan(call);
  Guarded left(first), right(second), terms(bias), result(resultSize);
  Guarded scratch(abi::aligned(plan->scratchBytes()) / 4);
  void *buffers[] = {left.data(), right.data(), (bias.empty() ? result : terms).data(),
                     result.data()};
  plan->run(buffers, reinterpret_cast<std::byte *>(scratch.data()));
  return {result.data(), result.data() + resultSize};
}

testing::AssertionResult Trial::isRight(const Floats &result, double tolerance) const {
  if (std::ranges::any_of(result, [](float number) { return std::isnan(number); }))
    return testing::AssertionFailure() << "the result has a NaN";
  constexpr int64_t kSample = 100, kPrime = 1'000'003;
  bool isSmall = resultSize <= 1 << 14 && first.size() + second.size() <= 1 << 16;
  for (int64_t trial = 0; trial < (isSmall ? resultSize : kSample); ++trial) {
    int64_t index = resultSize - 1 - trial * kPrime % resultSize;
    Sum sum = call.kind == Matmul ? matmulAt(*this, index) : convolutionAt(*this, index);
    if (!bias.empty())
      sum.add(bias[index % std::ssize(bias)]);
    if (call.epilogue == LibraryCall::Epilogue::BiasRelu)
      sum.value = std::max(sum.value, 0.0);
    if (std::abs(result[index] - sum.value) > tolerance * std::sqrt(sum.squares))
      return testing::AssertionFailure() << "number " << index << " is " << result[index]
                                         << ", which is off by " << result[index] - sum.value;
  }
  return testing::AssertionSuccess();
}

std::vector<LibraryCall::Vectors> usableBuilds() {
  using enum LibraryCall::Vectors;
  std::vector builds = {Sse2, Avx2, Avx512};
  std::erase_if(builds, [](auto build) { return cpu::usableVectors({.vectors = build}) != build; });
  return builds;
}

testing::AssertionResult isRightInEachBuild(const LibraryCall &call, double tolerance) {
  Trial trial(call);
  for (LibraryCall::Vectors build : usableBuilds()) {
    trial.call.vectors = build;
    Floats result = trial.run(1);
    testing::AssertionResult outcome = trial.isRight(result, tolerance);
    for (int threads : {2, 7})
      if (outcome && trial.run(threads) != result)
        outcome = testing::AssertionFailure() << threads << " threads give other bits than one";
    if (!outcome)
      return outcome << ", in build " << static_cast<int>(build) << " of routine "
                     << static_cast<int>(call.kind) << " on "
                     << testing::PrintToString(call.shapes);
  }
  return testing::AssertionSuccess();
}

} // namespace mlc::test
