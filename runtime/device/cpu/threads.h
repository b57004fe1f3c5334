// Generated kernels run on GNU OpenMP's threads, because oneDNN does: two pools would spin against
// each other.
#pragma once

#include "runtime/abi/program.h"

#include <functional>

namespace mlc::cpu {

/// As many as the process may run on, or as OMP_NUM_THREADS says.
int defaultThreadCount();

/// While it lives, the calling thread starts teams of `threads`.
class ThreadLimit {
public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit &) = delete;
  ThreadLimit &operator=(const ThreadLimit &) = delete;
  ~ThreadLimit();

private:
  int previous;
};

/// While it lives, the calling thread takes denormal numbers as zero, as TensorFlow and JAX do.
/// An optimizer's moments decay into them, and some processors are a hundred times slower there.
/// It also rounds to the nearest, and traps on nothing, whatever it did before.
class FlushDenormals {
public:
  FlushDenormals();
  FlushDenormals(const FlushDenormals &) = delete;
  FlushDenormals &operator=(const FlushDenormals &) = delete;
  ~FlushDenormals();

private:
  unsigned previous;
};

/// Calls `work(thread, threads)` on each thread of the calling thread's team. It must not throw.
void onEachThread(const std::function<void(int64_t, int64_t)> &work);
/// Divides the tasks among the calling thread's team.
void runOnTeam(abi::Kernel kernel, void *const *buffers, int64_t tasks);

} // namespace mlc::cpu
