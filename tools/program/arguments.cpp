#include "tools/program/arguments.h"

#include "tools/program/flag_values.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <filesystem>
#include <format>
#include <iostream>
#include <limits>
#include <set>

namespace mlc::program {
namespace {

constexpr uint64_t kMaxThreads = 1024;

/// Adds a flag whose text `take` turns into a value.
template <typename Take>
CLI::Option *addValue(CLI::App &app, const std::string &flag, const char *type, const char *help,
                      Take take) {
  auto parse = [=](const std::string &text) { take(flag, text); };
  return app.add_option_function<std::string>(flag, parse, help)->type_name(type);
}

template <typename T>
CLI::Option *addCount(CLI::App &app, const std::string &flag, T &count, uint64_t least,
                      const char *help, uint64_t most = std::numeric_limits<T>::max()) {
  return addValue(app, flag, "N", help, [=, &count](auto name, auto text) {
    count = static_cast<T>(parseCount(name, text, least, most));
  });
}

template <typename T>
void addReal(CLI::App &app, const std::string &flag, T &value, const char *help) {
  addValue(app, flag, "X", help, [&](auto name, auto text) { value = parseReal(name, text); });
}

/// Adds a flag that may repeat. Given a vector, CLI11 would split "[a,b]" at its commas.
void addRepeated(CLI::App &app, const std::string &flag, std::vector<std::string> &values,
                 const char *type, const char *help) {
  CLI::callback_t take = [&](const CLI::results_t &results) {
    values = results;
    return true;
  };
  app.add_option(flag, take, help)->type_name(type)->take_all();
}

void addDataFlags(CLI::App &app, Arguments &arguments) {
  app.add_option(
         "--data", arguments.data,
         "Arrays (.npz, .npy, IDX), CSV, TFRecord or a folder of images; a glob for shards; "
         "or repeat as NAME=FILE for one array each (required)")
      ->type_name("[NAME=]FILE");
  addReal(app, "--scale", arguments.scale,
          "Multiply the inputs, such as by 1/255 (default: as saved with the weights)");
  app.add_option("--preprocess", arguments.preprocess,
                 "Prepare images as keras.applications does (default: as saved with the weights)")
      ->type_name("caffe|tf|torch|none");
  addRepeated(app, "--feature", arguments.features, "NAME=FEATURE",
              "Feed an input or output from a feature of the records; may be repeated");
  app.add_option("--weights", arguments.weights,
                 "Load every weight from a .weights.h5, .h5 or .keras file, or a checkpoint")
      ->type_name("FILE");
}

void addTableFlags(CLI::App &app, Command kind, Arguments &arguments) {
  CLI::OptionDefaults &defaults = *app.option_defaults();
  std::string group = defaults.get_group();
  defaults.group("FOR CSV AND TSV");
  addRepeated(app, "--label", arguments.labels, "COLUMN", "Holds the targets; may be repeated");
  addRepeated(app, "--drop", arguments.drop, "COLUMN", "Is no input; may be repeated");
  addRepeated(app, "--one-hot", arguments.oneHot, "COLUMN", "Holds categories; may be repeated");
  if (kind == Command::Predict)
    addRepeated(app, "--keep", arguments.keep, "COLUMN",
                "Is copied into the CSV of predictions; may be repeated");
  app.add_option("--fill-missing", arguments.fillMissing,
                 "Give an empty cell its column's mean in the training rows")
      ->type_name("mean");
  app.add_flag("--standardize", arguments.standardize,
               "Give each column of numbers a mean of 0 and a deviation of 1");
  app.add_option("--encoding", arguments.encoding, "Such as windows-1252 (default: UTF-8)")
      ->type_name("NAME");
  defaults.group(group);
}

void addRunFlags(CLI::App &app, Arguments &arguments) {
  addCount(app, "--threads", arguments.model.threads, 1,
           "Use at most N threads (default: all cores)", kMaxThreads);
  addValue(app, "--devices", "gpu:0,1", "Run on these GPUs (default: all, up to one a replica)",
           [&](auto name, auto text) {
             if (text.empty())
               throw Failure(MLC_BAD_INPUT, name + " takes a list such as gpu:0,1, not ''");
             arguments.devices = text;
           });
  addValue(
      app, "--timeout", "SECONDS",
      "Fail after waiting this long for another GPU or task (default: 300)",
      [&](auto name, auto text) { arguments.model.timeout_seconds = parseSeconds(name, text); });
  app.add_option("--profile", arguments.profile,
                 "Write a trace for Perfetto, and list the costliest layers")
      ->type_name("FILE");
  addRepeated(app, "--hook", arguments.hooks, "FILE.so",
              "Run your own C code between the steps; may be repeated");
  app.add_flag("--json", arguments.json, "Print results as one JSON object per line");
  addValue(app, "--cluster", "none", "Run alone, whatever TF_CONFIG, torchrun, mpirun or Slurm say",
           [&](auto name, auto text) {
             if (text != "none")
               throw Failure(MLC_BAD_INPUT,
                             std::format("{} takes only 'none', not '{}'; a cluster is found in "
                                         "TF_CONFIG, or the variables of torchrun, mpirun or Slurm",
                                         name, text));
             arguments.runsAlone = true;
           });
}

void addWarmStartFlags(CLI::App &app, Arguments &arguments) {
  CLI::Option *warmStart =
      app.add_option("--warm-start", arguments.warmStart,
                     "Load the weights that fit from a file as for --weights; initialize the rest")
          ->type_name("FILE")
          ->excludes("--weights");
  app.add_option("--warm-start-match", arguments.warmStartMatch,
                 "Load only the layers or nested models whose whole name matches")
      ->type_name("REGEX")
      ->needs(warmStart);
  app.add_option("--warm-start-rename", arguments.warmStartRenames,
                 "Load the file's OLD into the model's NEW; may be repeated")
      ->type_name("OLD=NEW")
      ->allow_extra_args(false)
      ->needs(warmStart);
}

void addTrainFlags(CLI::App &app, Arguments &arguments) {
  addWarmStartFlags(app, arguments);
  mlc_fit_options &fit = arguments.fit;
  app.add_option("--save-weights", arguments.saveWeights,
                 "Write a .weights.h5, .h5 or .keras file at the end, or a TensorFlow checkpoint")
      ->type_name("FILE");
  addCount(app, "--epochs", fit.epochs, 0, "Stop after N epochs (default: 1, or as --steps needs)");
  addCount(app, "--steps", fit.steps, 0, "Stop after N steps in all");
  addCount(app, "--steps-per-epoch", fit.steps_per_epoch, 1,
           "Call N steps an epoch (default: one pass over the data)");
  addReal(app, "--learning-rate", arguments.learningRate, "Replace the optimizer's learning rate");
  addCount(app, "--seed", arguments.model.seed, 0,
           "Seed the initializers, shuffling and dropout (default: 0, or the checkpoint's)")
      ->each([&](const std::string &) { fit.replaces_seed = true; });
  app.add_flag_callback("--no-shuffle", [&] { fit.shuffle = false; }, "Keep the rows in order");
  addRepeated(app, "--callback", arguments.callbacks, "SPEC",
              "A Keras callback, such as \"EarlyStopping(patience=2)\"; may be repeated");
  addValue(app, "--class-weight", "0=1,1=5", "Weigh each row's loss by its class",
           [&](auto name, auto text) { arguments.classWeights = parseClassWeights(name, text); });
  app.add_option("--validation-data", arguments.validationData,
                 "Evaluate on this after each epoch (default: x_test and y_test, if any)")
      ->type_name("[NAME=]FILE");
  addReal(app, "--validation-split", fit.validation_split,
          "Validate on this share of the rows: the last of arrays, else a fixed sample");
  addCount(app, "--validation-steps", fit.validation_steps, 1, "Validate on the first N batches");
  addCount(app, "--save-summary-steps", fit.summary_steps, 0,
           "Write a TensorBoard summary every N steps (default: 100; 0: none)");
  addCount(app, "--validate-every-steps", fit.validate_every_steps, 1,
           "Also validate after every N steps");
  addCount(app, "--log-step-count-steps", arguments.logSteps, 1,
           "Print the metrics, rate and speed on stderr after every N steps");
}

CLI::Option *addModelDir(CLI::App &app, Arguments &arguments, const char *help) {
  return addValue(app, "--model-dir", "DIR", help, [&](auto name, auto text) {
    if (text.empty())
      throw Failure(MLC_BAD_INPUT, name + " takes a folder, not ''");
    arguments.modelDir = text;
  });
}

void addCheckpointFlags(CLI::App &app, Arguments &arguments) {
  mlc_fit_options &fit = arguments.fit;
  CLI::Option *folder =
      addModelDir(app, arguments, "Save checkpoints there, and go on from the newest");
  addCount(app, "--save-checkpoints-steps", fit.checkpoint_steps, 1,
           "Save a checkpoint after every N steps")
      ->needs(folder);
  addValue(app, "--save-checkpoints-secs", "SECONDS",
           "Save a checkpoint this often (default: 600, unless it goes by steps)",
           [&](auto name, auto text) { fit.checkpoint_seconds = parseSeconds(name, text); })
      ->needs(folder);
  addCount(app, "--keep-checkpoint-max", fit.keep_checkpoint_max, 0,
           "Keep the newest N checkpoints, or all if N is 0 (default: 5)")
      ->needs(folder);
}

/// "--batch-size" for "--batch_size=8".
std::string flagIn(const std::string &word) {
  std::string flag = word.substr(0, word.find('='));
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// Says why the first word that `command` did not take is wrong.
[[noreturn]] void refuseUnknown(const CLI::App &app, const CLI::App &command,
                                const std::string &word) {
  static const std::set<std::string> kCompilerFlags = {
      "--target",       "--batch-size",    "--replicas",    "--optimizer",    "--loss",
      "--metrics",      "--input-shape",   "--precision",   "--freeze",       "--unfreeze",
      "--cpu",          "--gpu-arch",      "--bucket-size", "--memory-limit", "--local-batch-norm",
      "--loss-weights", "--ignore-weights"};

  std::string flag = flagIn(word);
  std::string message = std::format("{} does not take '{}'; see {} {} --help", command.get_name(),
                                    word, app.get_name(), command.get_name());
  if (kCompilerFlags.contains(flag))
    message = flag + " is fixed when a model is compiled; give it to mlc compile";
  else
    refuseMisspeltFlag(command, word);
  throw Failure(MLC_BAD_INPUT, message);
}

/// Those that decide the rows and the numbers. Paths may differ from host to host, and what steers,
/// reports or saves is the chief's business alone.
std::vector<std::string> listSharedSettings(const CLI::App &command) {
  std::vector<std::string> settings{"the command=" + command.get_name()};
  for (std::string flag :
       {"--epochs", "--steps", "--steps-per-epoch", "--no-shuffle", "--seed", "--learning-rate",
        "--class-weight", "--validation-split", "--validation-steps", "--validate-every-steps",
        "--scale", "--preprocess"})
    if (const CLI::Option *option = command.get_option_no_throw(flag); option && *option)
      settings.push_back(flag + "=" + option->results().back());
  return settings;
}

/// CLI11 would reflow the lines of an example.
std::string helpWithExample(const CLI::App &app, const std::string &example) {
  return app.help() + "\nEXAMPLE:\n" + example;
}

} // namespace

void addFlags(CLI::App &command, Command kind, Arguments &arguments) {
  addDataFlags(command, arguments);
  if (kind == Command::Train) {
    addTrainFlags(command, arguments);
    addCheckpointFlags(command, arguments);
  } else {
    addModelDir(command, arguments, "Load the newest checkpoint there")->excludes("--weights");
  }
  if (kind == Command::Predict)
    command.add_option("--output", arguments.output, "An .npz, .npy or .csv file (required)")
        ->type_name("FILE");
  addRunFlags(command, arguments);
  addTableFlags(command, kind, arguments);
}

void refuseMisspeltFlag(const CLI::App &command, const std::string &word) {
  std::string flag = flagIn(word), meant;
  if (!flag.starts_with("--") || flag == "--")
    return;
  for (const CLI::Option *option : command.get_options())
    for (const std::string &name : option->get_lnames())
      if (name.starts_with(flag.substr(2)) && !option->get_group().empty())
        meant += (meant.empty() ? "--" : " or --") + name;
  if (!meant.empty())
    throw Failure(MLC_BAD_INPUT, std::format("{} does not take '{}'; did you mean {}?",
                                             command.get_name(), word, meant));
}

std::optional<Arguments> parseArguments(int argc, const char *const *argv) {
  Arguments arguments;
  std::string name = std::filesystem::path(argv[0]).filename();
  CLI::App app("A Keras model, compiled by mlc.", name);
  app.allow_extras()->require_subcommand(0, 1);

  std::map<const CLI::App *, std::string> examples;
  auto addCommand = [&](Command kind, const char *word, const char *help, const char *example) {
    CLI::App *command = app.add_subcommand(word, help);
    command->callback([&arguments, kind] { arguments.command = kind; });
    examples[command] = std::format("  {} {} --data digits.npz {}\n", argv[0], word, example);
    examples[&app] += examples[command];
    addFlags(*command, kind, arguments);
  };
  addCommand(Command::Train, "train", "Train the model",
             "--epochs 5 --save-weights digits.weights.h5");
  addCommand(Command::Evaluate, "evaluate", "Report the loss and metrics",
             "--weights digits.weights.h5");
  addCommand(Command::Predict, "predict", "Write the model's outputs to a file",
             "--weights digits.weights.h5 --output out.csv");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp &) {
    std::cout << helpWithExample(
        app, examples[app.get_subcommands().empty() ? &app : app.get_subcommands().front()]);
    return std::nullopt;
  } catch (const CLI::ParseError &error) {
    throw Failure(MLC_BAD_INPUT, error.what());
  }

  if (app.get_subcommands().empty())
    throw Failure(
        MLC_BAD_INPUT,
        std::format("the first argument must be train, evaluate or predict; see {} --help", name));
  const CLI::App &command = *app.get_subcommands().front();
  if (std::vector<std::string> unknown = app.remaining(/*recurse=*/true); !unknown.empty())
    refuseUnknown(app, command, unknown.front());
  if (arguments.data.empty())
    throw Failure(MLC_BAD_INPUT, command.get_name() + " needs --data FILE");
  if (arguments.command == Command::Predict && arguments.output.empty())
    throw Failure(MLC_BAD_INPUT, "predict needs --output FILE, ending in .npz, .npy or .csv");
  arguments.sharedSettings = listSharedSettings(command);
  return arguments;
}

} // namespace mlc::program
