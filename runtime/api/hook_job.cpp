#include "runtime/api/hook_job.h"

#include "runtime/api/boundary.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

namespace mlc::api {

static_assert(MLC_HOOK_TRAINING == static_cast<int>(Activity::Training) &&
              MLC_HOOK_VALIDATING == static_cast<int>(Activity::Validating) &&
              MLC_HOOK_EVALUATING == static_cast<int>(Activity::Evaluating) &&
              MLC_HOOK_PREDICTING == static_cast<int>(Activity::Predicting));

template <auto kMethod, typename Result, typename... Arguments>
Result HookJob::bridge(mlc_hook_job *table, Arguments... arguments) noexcept {
  auto &self = *static_cast<HookJob *>(table);
  std::exception_ptr caught;
  try {
    return (self.*kMethod)(arguments...);
  } catch (const InputError &error) {
    caught = std::make_exception_ptr(Failure(error.what()));
  } catch (...) {
    caught = std::current_exception();
  }
  if (!self.failure)
    self.failure = caught;
  static constexpr mlc_hook_metrics kNoMetrics{};
  if constexpr (std::is_same_v<Result, const mlc_hook_metrics *>)
    return &kNoMetrics;
  else if constexpr (std::is_same_v<Result, double>)
    return NAN;
  else
    return Result();
}

HookJob::HookJob(const abi::Model &model)
    : mlc_hook_job{.struct_size = sizeof(mlc_hook_job),
                   .progress = bridge<&HookJob::readProgress>,
                   .metrics = bridge<&HookJob::readMetrics>,
                   .metric = bridge<&HookJob::readMetric>,
                   .weight = bridge<&HookJob::describeWeight>,
                   .read_weight = bridge<&HookJob::readWeight>,
                   .write_weight = bridge<&HookJob::writeWeight>,
                   .learning_rate = bridge<&HookJob::readRate>,
                   .set_learning_rate = bridge<&HookJob::setRate>,
                   .state = bridge<&HookJob::readState>,
                   .set_state = bridge<&HookJob::setState>,
                   .note = bridge<&HookJob::showNote>,
                   .stop = bridge<&HookJob::stopJob>,
                   .fail = bridge<&HookJob::failJob>},
      namedWeights(abi::hostWeightsOf(model)) {
  for (const auto &[name, dtype, shape, variable] : namedWeights)
    weights.push_back({name.c_str(), shape.size(), shape.data(),
                       static_cast<size_t>(abi::elementCount(shape)),
                       model.variables[variable].isTrained});
}

void HookJob::run(mlc_hook_function *function, void *context, Job &running) {
  job = &running;
  logs.reset();
  function(context, this);
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
}

const mlc_hook_progress *HookJob::readProgress() {
  const Progress &now = job->progress();
  progressView = {.activity = static_cast<mlc_hook_activity>(now.activity),
                  .epoch = now.epoch,
                  .epochs = now.epochs,
                  .step = now.step,
                  .steps = now.steps,
                  .batches_done = now.batchesDone,
                  .batches = now.batches,
                  .seconds = now.seconds,
                  .is_resumed = job->isResumed()};
  return &progressView;
}

const mlc_hook_metrics *HookJob::readMetrics() {
  if (!logs)
    logs.emplace(job->logs());
  metricsView = {logs->names.size(), logs->names.data(), logs->values.data()};
  return &metricsView;
}

double HookJob::readMetric(const char *name) {
  return job->logs().find(required(name, "a metric's name")).value_or(NAN);
}

const mlc_hook_weight *HookJob::describeWeight(size_t index) {
  return index < weights.size() ? &weights[index] : nullptr;
}

size_t HookJob::findVariable(const char *name, size_t count) const {
  auto found =
      std::ranges::find(namedWeights, required(name, "a weight's name"), &abi::HostTensor::name);
  if (found == namedWeights.end())
    throw Failure(std::format("the model has no weight named '{}'", name));
  if (size_t own = weights[found - namedWeights.begin()].count; own != count)
    throw Failure(std::format("weight '{}' has a count of {}, not {}", name, own, count));
  return found->variable;
}

bool HookJob::readWeight(const char *name, float *values, size_t count) {
  size_t variable = findVariable(name, count);
  std::copy_n(job->session().state()[variable].as<float>().data(), count,
              required(values, "values"));
  return true;
}

bool HookJob::writeWeight(const char *name, const float *values, size_t count) {
  size_t variable = findVariable(name, count);
  std::copy_n(required(values, "values"), count,
              job->session().editState()[variable].as<float>().data());
  return true;
}

double HookJob::readRate() { return job->session().learningRate(); }

bool HookJob::setRate(double rate) {
  job->session().setLearningRate(static_cast<float>(rate));
  return true;
}

const void *HookJob::readState(size_t *size) {
  *required(size, "size") = savedState.size();
  return savedState.empty() ? nullptr : savedState.data();
}

bool HookJob::setState(const void *bytes, size_t size) {
  savedState.assign(size == 0 ? "" : static_cast<const char *>(required(bytes, "bytes")), size);
  return true;
}

void HookJob::showNote(const char *text) { job->note(required(text, "a note's text")); }

void HookJob::stopJob() { job->stop(); }

void HookJob::failJob(const char *message) { throw Failure(message ? message : "it failed"); }

} // namespace mlc::api
