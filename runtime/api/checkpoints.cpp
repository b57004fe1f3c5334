// The C API: checkpoints between the host's own steps.
#include "runtime/api/handles.h"
#include "runtime/checkpoint/comparison.h"
#include "runtime/checkpoint/folder.h"
#include "runtime/checkpoint/store.h"
#include "runtime/data/stored_schema.h"
#include "runtime/training/rewind.h"
#include "runtime/training/settings.h"

#include <format>

using namespace mlc;
using api::required;

namespace {

/// As `fit` would describe it, so that a job can go on from it. That starts a new pass over its
/// rows, since the place in the host's is not known.
checkpoint::Run describeRun(mlc_model &model) {
  const Session &session = model.session;
  const api::Tally &tally = model.tally;
  Settings settings = session.model().settings;
  if (!session.model().hasSchedule)
    settings[kRateSetting] = std::format("{}", session.model().learningRate);
  NamedBytes hookStates = model.loop ? model.loop->saveHooks() : tally.hookStates;
  return {.step = tally.steps,
          .epochsDone = tally.epochs,
          .stepsInEpoch = tally.stepsInEpoch,
          .pass = tally.epochs + (tally.stepsInEpoch > 0),
          .validatedStep = tally.steps,
          .reportedStep = tally.steps,
          .seed = session.seed(),
          .learningRate = session.learningRate(),
          .preprocessing = session.preprocessing(),
          .settings = std::move(settings),
          .hooks = std::move(hookStates)};
}

/// A later checkpoint would be taken for the newest. One that is damaged is only set aside.
void refuseLaterSteps(checkpoint::Store &store, const char *folder, int64_t step) {
  std::vector<int64_t> steps = checkpoint::listSteps(folder);
  if (steps.empty() || steps.front() <= step)
    return;
  if (auto newest = store.restore(); newest && newest->run.step > step)
    throw InputError(std::format("cannot save step {} beside the later '{}'; restore that, remove "
                                 "it, or use another folder",
                                 step, newest->path.string()));
}

/// Changes the model only once all has been read.
void restore(mlc_model &model, const checkpoint::Reader &reader) {
  Session &session = model.session;
  checkpoint::Comparison comparison = checkpoint::compare(reader.manifest().model, session.model());
  if (!comparison.weights.empty())
    throw InputError(std::format("'{}' was saved with another model: {}; a warm start takes the "
                                 "weights that fit",
                                 reader.path().string(), comparison.weights.front()));
  if (!comparison.optimizer.empty())
    throw InputError(std::format("'{}' was saved with another optimizer: {}; "
                                 "mlc_model_load_weights takes its weights alone",
                                 reader.path().string(), comparison.optimizer.front()));
  State state = allocateState(session.model());
  std::vector<checkpoint::Reader::Request> requests;
  for (size_t i = 0; i < state.size(); ++i)
    if (std::optional<size_t> source = comparison.sources[i])
      requests.push_back({*source, state[i].as<std::byte>()});
  reader.read(requests);
  checkpoint::Run run = reader.readRun();
  run.preprocessing.check(session.model());
  data::renameOnlyOutput(run.preprocessing.schema, session.model());
  Rewind::takeFrom(run.hooks); // Only the job that left it could use it.

  session.restore(state);
  session.restoreSeed(run.seed);
  session.restorePreprocessing(run.preprocessing);
  session.restoreLearningRate(static_cast<float>(run.learningRate));
  session.forgetChoiceOfLearningRate();
  model.tally = {run.step, run.epochsDone, run.stepsInEpoch, std::move(run.hooks)};
  if (!comparison.sameMetrics) {
    session.resetMetrics(Phase::Train);
    session.resetMetrics(Phase::Eval);
    model.note("the checkpoint has other metrics, so the model's count from here");
  }
}

} // namespace

mlc_status mlc_model_save_checkpoint(mlc_model *model, const char *model_dir, int64_t keep) {
  return api::exclusively(model, [&] {
    if (keep < 0)
      throw InputError(std::format("keep must be 0 or more, but is {}", keep));
    checkpoint::Store store(required(model_dir, "model_dir"), model->session.model(), keep,
                            model->note);
    refuseLaterSteps(store, model_dir, model->tally.steps);
    store.save(describeRun(*model), [&](State &into) { model->session.copyState(into); });
    store.finish();
  });
}

mlc_status mlc_model_restore_checkpoint(mlc_model *model, const char *path) {
  return api::outsideLoop(model, [&] {
    auto use = [&](const checkpoint::Reader &reader) { restore(*model, reader); };
    if (std::error_code ignored; std::filesystem::is_regular_file(required(path, "path"), ignored))
      use(checkpoint::Reader(path));
    else if (!checkpoint::readNewest(path, model->note, use))
      throw InputError(std::format("there is no checkpoint in '{}'", path));
  });
}

mlc_status mlc_newest_checkpoint(const char *model_dir, int64_t *step) {
  return api::guarded([&] {
    std::vector<int64_t> steps = checkpoint::listSteps(required(model_dir, "model_dir"));
    *required(step, "step") = steps.empty() ? MLC_UNSET : steps.front();
  });
}
