#include "tools/program/model_setup.h"

#include "tools/program/calls.h"

#include <cmath>
#include <format>

namespace mlc::program {
namespace {

/// As the user would have typed it.
std::string formatScale(double scale) {
  double divisor = std::round(1 / scale);
  return divisor > 10 && 1 / divisor == scale ? std::format("1/{}", divisor)
                                              : std::format("{}", scale);
}

bool hasCheckpoint(const std::optional<std::string> &folder) {
  int64_t step = MLC_UNSET;
  if (folder)
    check(mlc_newest_checkpoint(folder->c_str(), &step));
  return step != MLC_UNSET;
}

void load(mlc_model *model, const std::string &path, const Arguments &arguments) {
  Texts renames(arguments.warmStartRenames);
  mlc_load_options options = MLC_LOAD_OPTIONS_INIT;
  options.warm_start = arguments.warmStart.has_value();
  options.match = textOrNull(arguments.warmStartMatch);
  options.renames = renames;
  check(mlc_model_load_weights(model, path.c_str(), &options));
}

/// Leaves a training job's checkpoint to `mlc_fit`.
void loadWeights(mlc_model *model, const Arguments &arguments, Console &console) {
  bool trains = arguments.command == Command::Train;
  const auto &file = arguments.weights ? arguments.weights : arguments.warmStart;
  if (hasCheckpoint(arguments.modelDir)) {
    if (!trains)
      load(model, *arguments.modelDir, arguments);
    else if (file)
      console.note(std::format("{} is not used, because {} holds a checkpoint",
                               arguments.weights ? "--weights" : "--warm-start",
                               *arguments.modelDir));
  } else if (file) {
    load(model, *file, arguments);
  } else if (!trains && arguments.modelDir) {
    throw Failure(MLC_BAD_INPUT,
                  std::format("there is no checkpoint in '{}'; train with that --model-dir first",
                              *arguments.modelDir));
  } else if (!trains && mlc_model_has_initial_weights(model)) {
    console.note("using the weights that were compiled in; --weights or --model-dir gives others");
  } else if (!trains && mlc_model_tensor_count(model, MLC_WEIGHT) > 0) {
    throw Failure(MLC_BAD_INPUT, "the model has no trained weights; give --weights FILE, such as "
                                 "one that train wrote with --save-weights");
  }
}

/// Flags override what came with the weights. Either way, the user hears of that.
void choosePreprocessing(mlc_model *model, const Arguments &arguments, Console &console) {
  auto compare = [&](const char *action, const std::string &saved, const std::string &used) {
    console.note(used == saved ? std::format("{} {}, as saved with the weights", action, used)
                               : std::format("{} {}, not by the {} saved with the weights", action,
                                             used, saved));
  };
  double scale = mlc_model_input_scale(model);
  if (arguments.scale)
    check(mlc_model_set_input_scale(model, *arguments.scale));
  if (scale != 1)
    compare("scaling the inputs by", formatScale(scale), formatScale(mlc_model_input_scale(model)));
  std::string mode = mlc_model_preprocess(model);
  if (arguments.preprocess)
    check(mlc_model_set_preprocess(model, arguments.preprocess->c_str()));
  if (mode != "none")
    compare("preprocessing the images by", "mode " + mode,
            std::string("mode ") + mlc_model_preprocess(model));
}

} // namespace

void setUpModel(mlc_model *model, const Arguments &arguments, Console &console) {
  loadWeights(model, arguments, console);
  choosePreprocessing(model, arguments, console);
  if (arguments.learningRate)
    check(mlc_model_set_learning_rate(model, *arguments.learningRate));
}

} // namespace mlc::program
