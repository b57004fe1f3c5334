#pragma once

#include "runtime/api/mlc.h"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
} // namespace CLI

namespace mlc::program {

/// Ends the program with a message.
class Failure : public std::runtime_error {
public:
  Failure(mlc_status status, const std::string &message, bool chiefCanResume = false)
      : std::runtime_error(message), status(status), chiefCanResume(chiefCanResume) {}

  mlc_status status;
  bool chiefCanResume; ///< Whatever this task's own flags are.
};

enum class Command : uint8_t { Train, Evaluate, Predict };

struct Arguments {
  Command command = Command::Train;
  std::vector<std::string> data, validationData;
  std::vector<std::string> features, labels, drop, oneHot, keep;
  std::optional<std::string> preprocess, fillMissing, encoding;
  bool standardize = false;
  std::vector<std::string> callbacks, hooks;
  std::optional<std::string> weights, saveWeights, modelDir, profile;
  std::optional<std::string> warmStart, warmStartMatch;
  std::vector<std::string> warmStartRenames;
  std::string output, devices;
  std::optional<double> scale, learningRate;
  std::vector<mlc_class_weight> classWeights;
  mlc_model_options model = MLC_MODEL_OPTIONS_INIT; ///< All but its pointers.
  mlc_fit_options fit = MLC_FIT_OPTIONS_INIT;       ///< Likewise.
  int64_t logSteps = 0;
  bool json = false;
  bool runsAlone = false;
  /// The flags that every task of a cluster must have alike, as "NAME=VALUE".
  std::vector<std::string> sharedSettings;

  bool canResume() const { return command == Command::Train && modelDir; }
};

/// Adds the flags of one command, which `mlc train` and its like take too.
void addFlags(CLI::App &command, Command kind, Arguments &arguments);

/// Throws if `word` is one of `command`'s flags but for underscores or a missing end.
void refuseMisspeltFlag(const CLI::App &command, const std::string &word);

/// Returns nothing if the user asked for help, and got it.
std::optional<Arguments> parseArguments(int argc, const char *const *argv);

} // namespace mlc::program
