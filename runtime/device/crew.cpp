#include "runtime/device/crew.h"

#include <algorithm>

namespace mlc {

/// How long the other devices get to stop after a failure.
static constexpr double kGraceSeconds = 2;

Crew::Crew(abi::Program loaded, const abi::Image &image, const Backend &backend)
    : program(std::move(loaded)) {
  for (Binding &binding : backend(image, program.schedule)) {
    bool leads = executors.empty();
    deadline = binding.deadline;
    executors.push_back(std::make_unique<Executor>(program.schedule, std::move(binding), leads));
    workers.push_back(leads && !deadline ? nullptr : std::make_unique<Worker>(kDevicePatience));
  }
}

void Crew::run(size_t devices, Work work, const Job &job) {
  if (failed)
    std::rethrow_exception(failure);
  current = &job;
  for (size_t device = 0; device < devices; ++device)
    if (workers[device])
      workers[device]->start([this, device] { perform(device); });
  if (!workers.front())
    perform(0);

  if (!deadline || work == Work::Alone) {
    for (size_t device = 0; device < devices; ++device)
      if (workers[device])
        workers[device]->finish();
  } else if (!awaitWorkers(deadline->seconds)) {
    fail(std::make_exception_ptr(Overdue(deadline->message)), 0);
    stuck = !awaitWorkers(kGraceSeconds);
  }
  if (failed)
    std::rethrow_exception(failure);
}

void Crew::perform(size_t device) noexcept {
  try {
    (*current)(*executors[device]);
  } catch (...) {
    fail(std::current_exception(), device);
  }
}

/// Only the first cause is kept, so never the `Aborted` that is its echo.
void Crew::fail(std::exception_ptr cause, size_t device) noexcept {
  std::call_once(firstFailure, [&] { failure = std::move(cause); });
  failed = true;
  executors[device]->abort();
}

/// Gives up after `seconds`, or soon after a failure. It counts waits and does not read the clock,
/// so that time which the process spends suspended does not count.
bool Crew::awaitWorkers(double seconds) {
  static constexpr std::chrono::milliseconds kSlice{10};
  for (const std::unique_ptr<Worker> &worker : workers)
    while (!worker->isIdleWithin(kSlice)) {
      if (failed)
        seconds = std::min(seconds, kGraceSeconds);
      seconds -= std::chrono::duration<double>(kSlice).count();
      if (seconds <= 0)
        return false;
    }
  return true;
}

bool Crew::dismiss() noexcept {
  if (!deadline)
    return true;
  try {
    run(size(), Work::Together, &Executor::finish);
  } catch (...) {
    // Nobody is left who wants the result of that work.
  }
  if (stuck)
    return false;
  for (size_t device = 0; device < size(); ++device)
    workers[device]->start([this, device] { executors[device].reset(); });
  return awaitWorkers(deadline->seconds);
}

} // namespace mlc
