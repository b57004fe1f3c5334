#include "tools/program/commands.h"

#include "runtime/api/mlc_hook.h"
#include "tools/program/calls.h"
#include "tools/program/console.h"
#include "tools/program/interruption.h"
#include "tools/program/membership.h"
#include "tools/program/model_setup.h"

#include <cmath>
#include <filesystem>
#include <format>
#include <memory>

namespace mlc::program {
namespace {

using Model = std::unique_ptr<mlc_model, decltype(&mlc_model_destroy)>;
using Data = std::unique_ptr<mlc_data, decltype(&mlc_data_destroy)>;

/// A name without one of Keras's suffixes is only the prefix of the files.
std::string describeSaved(const std::string &path) {
  if (std::error_code ignored; !std::filesystem::exists(path + ".index", ignored))
    return path;
  return std::format("a TensorFlow checkpoint: {0}.index and {0}.data-00000-of-00001", path);
}

/// Throws unless the job is finished. A by-product's failure is returned, to wait for the results.
std::optional<Failure> checkFinished(mlc_status status) {
  if (status == MLC_INCOMPLETE)
    return Failure(MLC_FAILED, mlc_error_message());
  check(status);
  return std::nullopt;
}

/// Null without any files.
Data openData(const std::vector<std::string> &files, const Arguments &arguments) {
  Texts sources(files), features(arguments.features), labels(arguments.labels),
      drop(arguments.drop), oneHot(arguments.oneHot), keep(arguments.keep);
  mlc_data_options options = MLC_DATA_OPTIONS_INIT;
  options.sources = sources;
  options.feature = features;
  options.label = labels;
  options.drop = drop;
  options.one_hot = oneHot;
  options.keep = keep;
  options.fill_missing = textOrNull(arguments.fillMissing);
  options.encoding = textOrNull(arguments.encoding);
  options.standardize = arguments.standardize;
  options.threads = arguments.model.threads;
  mlc_data *data = nullptr;
  if (!files.empty())
    check(mlc_data_open(&options, &data));
  return {data, mlc_data_destroy};
}

Model createModel(const mlc_model_image *image, const Arguments &arguments, mlc_cluster *cluster,
                  Console &console) {
  mlc_model_options options = arguments.model;
  options.cluster = cluster;
  options.devices = arguments.devices.c_str();
  options.context = &console;
  options.on_note = Console::noteTo;
  mlc_model *created = nullptr;
  check(mlc_model_create(image, &options, &created));
  return {created, mlc_model_destroy};
}

mlc_callbacks reportTo(Console &console, const Arguments &arguments) {
  mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
  callbacks.context = &console;
  callbacks.on_event = [](void *context, const mlc_event *event) {
    static_cast<Console *>(context)->show(*event);
    return !interrupted();
  };
  callbacks.log_steps = arguments.logSteps;
  callbacks.metrics_seconds = console.showsProgress() ? 1 : INFINITY;
  callbacks.profile_path = textOrNull(arguments.profile);
  return callbacks;
}

mlc_fit_options fitOptionsOf(const Arguments &arguments, mlc_data *validationData) {
  mlc_fit_options options = arguments.fit;
  options.validation_data = validationData;
  options.class_weights = arguments.classWeights.data();
  options.class_weight_count = arguments.classWeights.size();
  options.model_dir = textOrNull(arguments.modelDir);
  return options;
}

void train(mlc_model *model, mlc_data *data, mlc_data *validationData, const Arguments &arguments,
           const mlc_callbacks &callbacks, Console &console) {
  if (arguments.saveWeights) {
    // The path is judged with the model folder in place. `mlc_fit` says why one cannot be made.
    if (std::error_code ignored; arguments.modelDir)
      std::filesystem::create_directories(*arguments.modelDir, ignored);
    check(mlc_model_check_save_weights(model, arguments.saveWeights->c_str()));
  }

  mlc_fit_options options = fitOptionsOf(arguments, validationData);
  Texts specs(arguments.callbacks);
  options.callback_specs = specs;
  std::optional<Failure> failure = checkFinished(mlc_fit(model, data, &options, &callbacks));

  if (arguments.saveWeights) {
    // The path has been checked, so whatever is wrong with it now is no fault of usage.
    if (mlc_model_save_weights(model, arguments.saveWeights->c_str()) != MLC_OK)
      throw Failure(MLC_FAILED, mlc_error_message());
    console.note("saved the weights to " + describeSaved(*arguments.saveWeights));
  } else if (!arguments.modelDir && arguments.callbacks.empty()) { // A callback may have kept them.
    console.note("the weights were not kept; --save-weights FILE.weights.h5 saves them");
  }
  if (failure)
    throw Failure(*failure);
}

void evaluate(mlc_model *model, mlc_data *data, mlc_callbacks callbacks, Console &console) {
  // A user's hook may stop the job before its first batch, which leaves nothing to measure.
  bool hasMeasured = false;
  mlc_hook witness = MLC_HOOK_INIT;
  witness.context = &hasMeasured;
  witness.after_step = [](void *flag, mlc_hook_job *) { *static_cast<bool *>(flag) = true; };
  const mlc_hook *hook = &witness;
  callbacks.hooks = &hook;
  callbacks.hook_count = 1;
  std::optional<Failure> failure = checkFinished(mlc_evaluate(model, data, &callbacks));

  std::vector<const char *> names(mlc_model_metric_count(model));
  for (size_t i = 0; i < names.size(); ++i)
    names[i] = mlc_model_metric_name(model, i);
  std::vector<double> values(names.size(), NAN);
  if (hasMeasured)
    check(mlc_model_read_metrics(model, MLC_EVAL, values.data(), values.size()));
  console.showResults(names, values);
  if (failure)
    throw Failure(*failure);
}

/// What a chief does, and a process that is alone.
void lead(mlc_model *model, mlc_data *data, mlc_data *validationData, const Arguments &arguments,
          Console &console) {
  setUpModel(model, arguments, console);
  mlc_callbacks callbacks = reportTo(console, arguments);
  Texts hookFiles(arguments.hooks);
  callbacks.hook_files = hookFiles;
  // Nothing has been written so far, so a signal was free to kill at once.
  deferInterruptions();
  switch (arguments.command) {
  case Command::Train: return train(model, data, validationData, arguments, callbacks, console);
  case Command::Evaluate: return evaluate(model, data, callbacks, console);
  case Command::Predict:
    return check(mlc_predict(model, data, arguments.output.c_str(), &callbacks));
  }
}

} // namespace

void runCommand(const mlc_model_image *image, const Arguments &arguments) {
  Console console(arguments.json);
  Membership membership(image, arguments, console);
  mlc_role role = membership.role();
  if (role == MLC_PARAMETER_SERVER)
    return;
  if (role == MLC_EVALUATOR && arguments.command != Command::Train)
    return console.note("an evaluator only has work while the job trains");

  Model model(nullptr, mlc_model_destroy); // It must outlive the job.
  membership.run([&] {
    Data data = openData(arguments.data, arguments);
    Data validationData = openData(arguments.validationData, arguments);
    model = createModel(image, arguments, membership.cluster(), console);
    if (role == MLC_CHIEF)
      return lead(model.get(), data.get(), validationData.get(), arguments, console);
    mlc_callbacks callbacks = reportTo(console, arguments);
    mlc_fit_options options = fitOptionsOf(arguments, validationData.get());
    check(role == MLC_WORKER
              ? mlc_serve(model.get(), data.get(), validationData.get(), &callbacks)
              : mlc_evaluate_checkpoints(model.get(), data.get(), &options, &callbacks));
  });
}

} // namespace mlc::program
