#include "kernels/cuda/recurrence.h"
#include "kernels/recurrence.h"
#include "test/unit/cuda_kernels/gpu.h"
#include "test/unit/testing/recurrence.h"

#include <algorithm>

namespace mlc::test {
namespace {

using abi::LibraryCall;
using Cell = abi::Recurrence::Cell;
using Plain = PlainRecurrence<double>;

constexpr size_t kMaskOperand = 3;

class CudaRecurrence : public GpuTest, public testing::WithParamInterface<Cell> {
protected:
  /// Checks the three routines of a layer.
  void check(int64_t rows, int64_t steps, int64_t units, bool reverse) {
    SCOPED_TRACE(testing::Message()
                 << rows << " rows, " << steps << " steps, " << units << " units");
    RecurrentCall sizes{{GetParam(), rows, steps, units, reverse}};
    Plain plain(sizes);
    Plain::Numbers kernel = draw(units * sizes.width(), 1.5 / std::sqrt(units));
    Plain::Numbers mask = draw(rows * steps);
    for (double &runs : mask)
      runs = runs > -0.6;
    Plain::Arrays operands = {draw(rows * steps * sizes.width(), 2), kernel, draw(sizes.width()),
                              mask};
    operands.resize(4 + sizes.stateCount(), draw(rows * units));
    operands.back() = draw(rows * units);

    Plain::Arrays results = plain.forward(operands);
    expect(LibraryCall::Kind::Recur, sizes, operands, {results.begin() + 2, results.end()});
    sizes.saves = true;
    expect(LibraryCall::Kind::Recur, sizes, operands, results);
    operands[0] = results[0];
    operands[2] = results[1];
    operands.insert(operands.begin() + 4, draw(rows * steps * units));
    expect(LibraryCall::Kind::RecurGrad, sizes, operands, plain.backward(operands));
  }

private:
  Plain::Numbers draw(int64_t count, double scale = 1) {
    Plain::Numbers numbers;
    for (float number : randomFloats(count, ++seed))
      numbers.push_back(static_cast<float>(number * scale));
    return numbers;
  }

  void expect(LibraryCall::Kind kind, const abi::Recurrence &sizes, const Plain::Arrays &operands,
              const Plain::Arrays &expected) {
    std::vector<Bytes> inputs, results;
    for (const Plain::Numbers &numbers : operands)
      inputs.push_back(inputs.size() == kMaskOperand
                           ? toBytes(std::vector<uint8_t>(numbers.begin(), numbers.end()))
                           : toBytes(Floats(numbers.begin(), numbers.end())));
    for (const Plain::Numbers &numbers : expected)
      results.push_back(unwritten(std::ssize(numbers)));
    results = run({.kind = kind, .recurrence = sizes}, inputs, results);
    for (size_t index = 0; index < expected.size(); ++index) {
      Floats actual = fromBytes<float>(results[index]);
      auto [low, high] = std::ranges::minmax(expected[index]);
      for (size_t at = 0; at < actual.size(); ++at)
        ASSERT_NEAR(actual[at], expected[index][at], 5e-6 * std::max({1.0, -low, high}))
            << "element " << at << " of result " << index << " of " << expected.size();
    }
  }

  unsigned seed = 0;
};

TEST_P(CudaRecurrence, RunsSmallLayersInOneLaunch) {
  check(1, 1, 1, false);
  check(2, 4, 37, true);
  check(1, 8, 64, false);
  check(1, 2, 65, false);
  check(1, 3, 128, true);
}

TEST_P(CudaRecurrence, RunsLargerLayersInALaunchForEachStep) {
  check(17, 1, 129, false);
  check(2, 2, 131, true);
}

TEST_P(CudaRecurrence, LeavesTheProductsOfTheLargestToCublas) {
  library = cuda::createRecurrenceLibrary(stream, 0);
  check(3, 3, 129, true);
  check(1, 2, 136, false);
}

TEST_P(CudaRecurrence, RunsLongSequencesOfManyRows) {
  if (isSimulated())
    GTEST_SKIP() << "the simulator would take minutes";
  check(32, 200, 64, true);
  check(300, 11, 100, false);
  check(40, 20, 256, false);
  check(130, 3, 515, true);
}

INSTANTIATE_TEST_SUITE_P(Cells, CudaRecurrence, testing::Values(Cell::Lstm, Cell::Gru),
                         [](auto info) { return info.param == Cell::Lstm ? "lstm" : "gru"; });

} // namespace
} // namespace mlc::test
