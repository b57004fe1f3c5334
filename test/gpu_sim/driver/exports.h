// What the simulated driver offers to the other stand-ins, beside CUDA's own functions.
#pragma once

#include "test/gpu_sim/memory.h"

#include <cuda.h>

#include <functional>
#include <optional>
#include <string>

#pragma GCC visibility push(default)
namespace mlc::sim {

/// Prints "gpu-sim: MESSAGE" and ends the process with `kFaultStatus`.
[[noreturn]] void fail(const std::string &message);
inline constexpr int kFaultStatus = 86;

/// The device of the calling thread's context, or -1 if it has none.
int currentDevice();

/// Queues `work` on `stream`, or adds it to the graph that is being captured, like a kernel launch
/// and with the same checks. It runs later, once for each launch, and may throw a `Fault`.
CUresult enqueue(CUstream stream, std::string name, std::function<void(Memory &)> work);

/// Reports a call that allocates or synchronizes, which a capture on this thread forbids.
void noteUnsafeForCapture(const char *function);

/// Adds a line to the file that GPU_SIM_LOG names.
void logCall(std::string_view function, int device);

/// The number in an environment variable, if it is set. Fails unless it is from 0 to `most`.
std::optional<uint64_t> numberSetting(const char *name, uint64_t most);

// The rest is for work that depends on other threads or processes.

struct Task {
  std::string name;
  std::function<void(Memory &)> run;
  /// If set, it is polled once all earlier work is done, and `run` waits until it returns true.
  /// It may neither block nor call the driver.
  std::function<bool()> ready;
};

/// Like `enqueue`, for a stream of `device` whatever the current context. `issue` is called now, or
/// in each launch of the graph, and may not call the driver. Graphs keep copies of it.
CUresult enqueueTask(int device, CUstream stream, const char *function,
                     std::function<Task()> issue);

/// Runs queued work until `done` returns true. Reports a deadlock if nothing moves for long.
void runUntil(const char *function, const std::function<bool()> &done);

/// From now on, work also runs while the program makes no calls.
void runInBackground();

} // namespace mlc::sim
#pragma GCC visibility pop
