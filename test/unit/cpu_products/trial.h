// Runs a matmul or a pass of a convolution, and holds it against sums that plain loops made.
#pragma once

#include "runtime/abi/library_call.h"

#include <gtest/gtest.h>

namespace mlc::test {

using abi::LibraryCall;
using Floats = std::vector<float>;

struct Trial {
  /// With random operands.
  explicit Trial(LibraryCall call);

  /// Every buffer ends at a page that may not be touched. The result and the scratch memory start
  /// as NaN.
  Floats run(int threads = 2) const;

  /// Compares each number, or a sample of a large result. The error is measured against the root of
  /// the sum of the terms' squares, which is the size of a typical sum of them.
  testing::AssertionResult isRight(const Floats &result, double tolerance) const;

  LibraryCall call;
  Floats first, second, bias;
  int64_t resultSize;
};

/// Each build that this processor can run.
std::vector<LibraryCall::Vectors> usableBuilds();

/// Whether each build is right, and gives the same bits on any number of threads.
testing::AssertionResult isRightInEachBuild(const LibraryCall &call, double tolerance);

} // namespace mlc::test
