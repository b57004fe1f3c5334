#pragma once

#include "runtime/device/executor.h"
#include "runtime/support/worker.h"

namespace mlc {

/// A program's executors, and the threads that drive them. The caller drives the first, and each
/// other has a thread of its own. If the devices have a `Deadline`, all of them do, and the caller
/// only watches: a thread may then be stuck for good in a call that waits for a peer.
class Crew {
public:
  using Job = std::function<void(Executor &)>;
  enum class Work : uint8_t {
    Alone,    ///< No device waits for another, so it may take any time.
    Together, ///< The deadline applies.
  };

  Crew(abi::Program program, const abi::Image &image, const Backend &backend);

  const abi::Program program;

  size_t size() const { return executors.size(); }
  const Executor &operator[](size_t device) const { return *executors[device]; }

  /// Calls `job` for each of the first `devices` executors, on its thread. The first failure stops
  /// them all, and this call and every later one throw it.
  void run(size_t devices, Work work, const Job &job);

  /// Stops them all, for a cause outside the process. Any thread may call it.
  void abandon(std::exception_ptr cause) noexcept { fail(std::move(cause), 0); }

  /// Lets queued work end, and closes the devices. If it returns false a thread is stuck, and the
  /// crew must never be destroyed.
  bool dismiss() noexcept;

private:
  void perform(size_t device) noexcept;
  void fail(std::exception_ptr cause, size_t device) noexcept;
  bool awaitWorkers(double seconds);

  std::vector<std::unique_ptr<Executor>> executors;
  std::vector<std::unique_ptr<Worker>> workers; ///< Null for the device that the caller drives.
  std::optional<Deadline> deadline;
  const Job *current = nullptr;

  std::once_flag firstFailure;
  std::exception_ptr failure;
  std::atomic<bool> failed = false; ///< Set after `failure`.
  bool stuck = false;
};

} // namespace mlc
