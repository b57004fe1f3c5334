#include "runtime/device/cpu/threads.h"

#include <pmmintrin.h>

// Clang cannot compile OpenMP's pragmas for libgomp, so this is what GCC would call for them.
extern "C" {
void GOMP_parallel(void (*work)(void *), void *data, unsigned threads, unsigned flags);
int omp_get_max_threads();
int omp_get_num_threads();
int omp_get_thread_num();
void omp_set_num_threads(int threads);
}

namespace mlc::cpu {

int defaultThreadCount() { return omp_get_max_threads(); }

ThreadLimit::ThreadLimit(int threads) : previous(omp_get_max_threads()) {
  omp_set_num_threads(threads);
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(previous); }

FlushDenormals::FlushDenormals() : previous(_mm_getcsr()) {
  // Only the flags are kept. A host program's rounding would make this thread's replicas drift from
  // the others, and its traps would fire on the padding of a short batch.
  _mm_setcsr((previous & _MM_EXCEPT_MASK) | _MM_ROUND_NEAREST | _MM_MASK_MASK | _MM_FLUSH_ZERO_ON |
             _MM_DENORMALS_ZERO_ON);
}

FlushDenormals::~FlushDenormals() { _mm_setcsr(previous); }

void onEachThread(const std::function<void(int64_t, int64_t)> &work) {
  auto run = [&] {
    FlushDenormals flush;
    work(omp_get_thread_num(), omp_get_num_threads());
  };
  GOMP_parallel([](void *closure) { (*static_cast<decltype(run) *>(closure))(); }, &run, 0, 0);
}

void runOnTeam(abi::Kernel kernel, void *const *buffers, int64_t tasks) {
  auto runShare = [&](int64_t thread, int64_t threads) {
    kernel(buffers, tasks * thread / threads, tasks * (thread + 1) / threads);
  };
  // A reference keeps std::function from allocating.
  onEachThread(std::ref(runShare));
}

} // namespace mlc::cpu
