// How a routine uses its device's threads.
#pragma once

#include "runtime/device/cpu/threads.h"

namespace mlc::cpu {

/// The threads that a plan which is being made will run on. Size its scratch memory by this.
inline int64_t teamSize() { return defaultThreadCount(); }

/// Calls `work(task, thread)` for each of `tasks`, and returns when all are done. Each thread takes
/// one run of consecutive tasks, and `thread` is below `teamSize()`. Allocates nothing.
void forEachTask(int64_t tasks, const auto &work) {
  auto runShare = [&](int64_t thread, int64_t threads) {
    for (int64_t task = tasks * thread / threads; task < tasks * (thread + 1) / threads; ++task)
      work(task, thread);
  };
  if (tasks == 1 || teamSize() == 1)
    runShare(0, 1);
  else
    onEachThread(std::ref(runShare));
}

} // namespace mlc::cpu
