// The C API: joining a cluster, and the parts of the tasks that are not its chief.
#include "runtime/api/cluster.h"

#include "runtime/api/handles.h"
#include "runtime/api/image.h"
#include "runtime/api/job_options.h"
#include "runtime/api/log_arrays.h"
#include "runtime/device/executable.h"
#include "runtime/support/masked_crc.h"
#include "runtime/support/text.h"
#include "runtime/training/evaluator.h"
#include "runtime/training/serve.h"

#include <format>

using namespace mlc;
using api::guarded;
using api::required;
using cluster::Role;
using cluster::Verdict;

namespace {

static_assert(MLC_CHIEF == static_cast<int>(Role::Chief) &&
              MLC_WORKER == static_cast<int>(Role::Worker) &&
              MLC_EVALUATOR == static_cast<int>(Role::Evaluator) &&
              MLC_PARAMETER_SERVER == static_cast<int>(Role::ParameterServer));
static_assert(MLC_OK == static_cast<int>(Verdict::Status::Done) &&
              MLC_FAILED == static_cast<int>(Verdict::Status::Failed) &&
              MLC_BAD_INPUT == static_cast<int>(Verdict::Status::BadInput) &&
              MLC_STOPPED == static_cast<int>(Verdict::Status::Stopped));

void throwUnlessDone(const Verdict &verdict) {
  if (verdict.status == Verdict::Status::Stopped)
    throw Interrupted(verdict.text);
  if (verdict.isFailure())
    std::rethrow_exception(verdict.toException());
}

/// The checksum would do alone. The rest is there to say what differs.
cluster::Settings describeProgram(const abi::Image &image, const abi::Program &program) {
  const auto &[model, schedule] = program;
  cluster::Settings settings = model.settings;
  settings["--replicas"] = std::to_string(schedule.replicas);
  settings["--cpu"] = schedule.cpu;
  uint32_t crc =
      crc32c::Extend(crc32c::Crc32c(image.program, image.programBytes),
                     reinterpret_cast<const uint8_t *>(image.constants), schedule.constantBytes);
  settings["the program's checksum"] = std::format("{:08x}", crc);
  return settings;
}

cluster::Terms termsOf(const abi::Image &image, const mlc_cluster_options &options,
                       const cluster::Place &place) {
  abi::Program program = loadProgram(image);
  if (program.schedule.replicas < place.size())
    throw InputError(std::format(
        "{0} gives the job {1} tasks, but the model was compiled for {2}; compile it with "
        "--replicas {1}, or one for each GPU of the job, or run alone with --cluster none",
        place.launcher, place.size(), formatCount(program.schedule.replicas, "replica")));
  cluster::Terms terms{.settings = describeProgram(image, program)};
  for (const std::string &each : api::copyTexts(options.settings, "settings")) {
    size_t equals = each.find('=');
    if (equals == each.npos)
      throw InputError(std::format("a setting must be NAME=VALUE, not '{}'", each));
    terms.settings[each.substr(0, equals)] = each.substr(equals + 1);
  }
  return terms;
}

mlc_cluster &clusterOf(mlc_model *model, Role role, const char *who) {
  mlc_cluster *cluster = model->cluster;
  if (!cluster || cluster->role != role)
    throw InputError(std::format("that is only for the model of a cluster's {}", who));
  return *cluster;
}

/// Sends the callback a progress event now and then, for it to answer.
std::function<bool()> askWhetherToStop(const mlc_callbacks &callbacks) {
  return [&callbacks, last = Progress::Clock::time_point()]() mutable {
    Progress::Clock::time_point now = Progress::Clock::now();
    if (!callbacks.on_event || secondsBetween(last, now) < callbacks.progress_seconds)
      return false;
    last = now;
    mlc_event event{.kind = MLC_EVENT_PROGRESS};
    return !callbacks.on_event(callbacks.context, &event);
  };
}

void reportCheckpoint(Session &session, const mlc_callbacks &callbacks, int64_t step,
                      double seconds) {
  Logs logs;
  for (const Metric &metric : session.metrics(Phase::Eval))
    logs.emplace_back(metric.name, metric.value);
  auto [names, values] = api::LogArrays(logs);
  mlc_event event{.kind = MLC_EVENT_CHECKPOINT,
                  .activity = MLC_EVALUATING,
                  .step = step,
                  .seconds = seconds,
                  .metric_count = logs.size(),
                  .metric_names = names.data(),
                  .metric_values = values.data()};
  if (callbacks.on_event && !callbacks.on_event(callbacks.context, &event))
    throw Interrupted("interrupted");
}

} // namespace

mlc_status mlc_cluster_join(const mlc_model_image *image, const mlc_cluster_options *options,
                            mlc_cluster **cluster) {
  return guarded([&] {
    *required(cluster, "cluster") = nullptr;
    mlc_cluster_options all = api::withDefaults(options, MLC_CLUSTER_OPTIONS_INIT);
    double timeout = api::timeoutOf(all).value_or(cluster::kDefaultTimeoutSeconds);
    std::optional<cluster::Place> place = cluster::findPlace();
    if (!place)
      return;
    auto joined = std::make_unique<mlc_cluster>(place->role);
    if (place->role == Role::Evaluator) {
      joined->onlooker.emplace(*place, timeout).look();
    } else if (place->role == Role::ParameterServer) {
      api::notesTo(all)(cluster::kIdleParameterServer);
    } else {
      cluster::Terms terms = termsOf(api::codeOf(image), all, *place);
      terms.timeoutSeconds = timeout;
      joined->tasks.emplace(*place, std::move(terms), api::notesTo(all));
      if (place->role == Role::Chief && place->size() > 1)
        api::notesTo(all)(std::format("{} tasks have met, as {} lists them; this one is the chief",
                                      place->size(), place->launcher));
    }
    *cluster = joined.release();
  });
}

mlc_role mlc_cluster_role(const mlc_cluster *cluster) {
  return static_cast<mlc_role>(cluster->role);
}

mlc_status mlc_cluster_finish(mlc_cluster *cluster, mlc_status status, const char *message) {
  return guarded([&] {
    Verdict own{static_cast<Verdict::Status>(status > MLC_STOPPED ? MLC_FAILED : status),
                message ? message : ""};
    throwUnlessDone(required(cluster, "cluster")->tasks ? cluster->tasks->finish(own) : own);
  });
}

void mlc_cluster_destroy(mlc_cluster *cluster) { delete cluster; }

mlc_status mlc_serve(mlc_model *model, mlc_data *data, mlc_data *validation_data,
                     const mlc_callbacks *callbacks) {
  return api::outsideLoop(model, [&] {
    clusterOf(model, Role::Worker, "worker");
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    auto datasetOf = [](mlc_data *given) { return given ? given->dataset.get() : nullptr; };
    throwUnlessDone(
        serve(model->session, datasetOf(data), datasetOf(validation_data), askWhetherToStop(all)));
  });
}

mlc_status mlc_evaluate_checkpoints(mlc_model *model, mlc_data *data,
                                    const mlc_fit_options *options,
                                    const mlc_callbacks *callbacks) {
  return api::outsideLoop(model, [&] {
    cluster::Onlooker &job = *clusterOf(model, Role::Evaluator, "evaluator").onlooker;
    mlc_callbacks all = api::withDefaults(callbacks, MLC_CALLBACKS_INIT);
    throwUnlessDone(evaluateCheckpoints(
        model->session, *required(data, "data")->dataset,
        api::toFitOptions(api::withDefaults(options, MLC_FIT_OPTIONS_INIT)), job,
        {std::bind_front(reportCheckpoint, std::ref(model->session), all), askWhetherToStop(all),
         model->note}));
  });
}
