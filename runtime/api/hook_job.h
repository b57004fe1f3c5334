#pragma once

#include "runtime/abi/host_tensors.h"
#include "runtime/api/log_arrays.h"
#include "runtime/api/mlc_hook.h"
#include "runtime/training/hook.h"

#include <exception>

namespace mlc::api {

/// A `Job`, as a user's hook sees it. No exception passes through the hook's own code.
class HookJob : mlc_hook_job {
public:
  /// Thrown for what the hook itself reported, or did wrong.
  struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit HookJob(const abi::Model &model);
  HookJob(const HookJob &) = delete;

  /// Calls `function`, and then throws the first failure that it met.
  void run(mlc_hook_function *function, void *context, Job &running);

  std::string savedState;

private:
  /// The C function for a method. If that throws, it returns false, NaN or nothing.
  template <auto kMethod, typename Result, typename... Arguments>
  static Result bridge(mlc_hook_job *table, Arguments... arguments) noexcept;

  const mlc_hook_progress *readProgress();
  const mlc_hook_metrics *readMetrics();
  double readMetric(const char *name);
  const mlc_hook_weight *describeWeight(size_t index);
  bool readWeight(const char *name, float *values, size_t count);
  bool writeWeight(const char *name, const float *values, size_t count);
  double readRate();
  bool setRate(double rate);
  const void *readState(size_t *size);
  bool setState(const void *bytes, size_t size);
  void showNote(const char *text);
  void stopJob();
  void failJob(const char *message);

  size_t findVariable(const char *name, size_t count) const;

  const std::vector<abi::HostTensor> namedWeights;
  std::vector<mlc_hook_weight> weights;

  // Of the present call.
  Job *job = nullptr;
  std::exception_ptr failure;
  mlc_hook_progress progressView{};
  std::optional<LogArrays> logs;
  mlc_hook_metrics metricsView{};
};

} // namespace mlc::api
