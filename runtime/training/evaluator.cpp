#include "runtime/training/evaluator.h"

#include "runtime/checkpoint/folder.h"
#include "runtime/training/feed.h"
#include "runtime/training/fit_plan.h"

#include <set>
#include <thread>

namespace mlc {
namespace {

class Evaluator {
public:
  Evaluator(Session &session, data::Dataset &dataset, const FitOptions &options,
            const EvaluatorEvents &events)
      : session(session), dataset(dataset), options(options), events(events) {}

  /// Oldest first. Returns whether there were any.
  bool evaluateNew() {
    std::vector<int64_t> steps = checkpoint::listSteps(*options.modelDir);
    std::erase_if(steps, [&](int64_t step) { return !seen.insert(step).second; });
    for (auto step = steps.rbegin(); step != steps.rend(); ++step)
      if (load(*step))
        evaluate(*step);
    return !steps.empty();
  }

  void checkNotStopped() const {
    if (events.shouldStop())
      throw Interrupted("interrupted");
  }

  bool hasSeenAny() const { return !seen.empty(); }
  /// Whether the last one was that of a finished job.
  bool hasSeenEnd() const {
    return plan && (run.stoppedByHook || plan->totalsFrom(positionOf(run)).steps <= run.step);
  }

private:
  bool load(int64_t step) {
    std::filesystem::path path = *options.modelDir / checkpoint::fileName(step);
    try {
      run = checkpoint::Reader(path).manifest().run;
      session.loadWeights(path, events.note);
      return true;
    } catch (const checkpoint::DamagedError &error) {
      events.note(error.what());
    } catch (const InputError &) {
      if (std::filesystem::exists(path))
        throw;
      events.note(path.string() + " was removed before its turn; --keep-checkpoint-max keeps more");
    }
    return false;
  }

  void evaluate(int64_t step) {
    auto start = Progress::Clock::now();
    if (!plan) { // It reads the data as the weights know it.
      data::Schema schema = session.preprocessing().schema;
      if (!plan.emplace(session, dataset, schema, options, events.note).validation)
        events.note("the job has no validation data, so this evaluates on the training rows");
    }
    Feed feed(session, plan->validation.value_or(plan->training));
    int64_t batches = plan->validation ? plan->validationSteps : feed.batchesPerPass();
    session.resetMetrics(Phase::Eval);
    for (int64_t number = 0; number < batches; ++number) {
      checkNotStopped();
      session.evalStep(feed.load(number, batches));
    }
    events.evaluated(step, secondsBetween(start, Progress::Clock::now()));
  }

  Session &session;
  data::Dataset &dataset;
  const FitOptions &options;
  const EvaluatorEvents &events;
  std::optional<FitPlan> plan;
  std::set<int64_t> seen;
  checkpoint::Run run;
};

} // namespace

cluster::Verdict evaluateCheckpoints(Session &session, data::Dataset &dataset,
                                     const FitOptions &options, cluster::Onlooker &job,
                                     const EvaluatorEvents &events) {
  if (!options.modelDir)
    throw InputError("an evaluator reads the chief's checkpoints, so it needs --model-dir");
  Evaluator evaluator(session, dataset, options, events);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    // The last checkpoint precedes the verdict.
    std::optional<cluster::Verdict> verdict = job.look();
    if (evaluator.evaluateNew())
      job.renewPatience();
    // A short job may be over before this task has started.
    if (!job.hasReachedChief() && evaluator.hasSeenEnd())
      return {};
    if (verdict && !verdict->isFailure() && !evaluator.hasSeenAny())
      events.note("no checkpoint has appeared in " + options.modelDir->string() +
                  "; an evaluator must see the chief's folder");
    if (verdict)
      return *verdict;
    evaluator.checkNotStopped();
  }
}

} // namespace mlc
