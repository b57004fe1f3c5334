#pragma once

#include "compiler/frontend/options.h"
#include "compiler/options.h"

namespace mlc::cli {

/// What the command line asks for.
struct Request {
  enum class Command : uint8_t { Compile, Summary, Run, Inspect, Doctor };
  enum class Emit : uint8_t { Executable, Library, Mlir, Llvm, Ptx };

  Command command = Command::Compile;
  std::string model;           ///< For `Inspect`, the file to list.
  bool ignoresWeights = false; ///< Those in the model's file.
  frontend::ImportOptions import;
  TargetOptions target;
  /// Whether these were given, or follow from other flags. If not, `Run` fits them to the machine.
  bool namesTarget = false, namesReplicas = false;

  std::optional<std::string> output;
  Emit emit = Emit::Executable;
  bool bundle = false;

  std::optional<std::string> page; ///< For `Summary`, the HTML file to write.

  /// For `Run`: "train", "evaluate" or "predict", and then the flags that mlc itself does not take.
  std::vector<std::string> programArguments;
  std::string devices;       ///< The program's `--devices`.
  int threads = 0;           ///< Its `--threads`, if positive.
  double timeoutSeconds = 0; ///< Likewise its `--timeout`.
  bool runsAlone = false;    ///< Whether it has `--cluster none`.
};

/// Nothing if it was answered already, as `--help` is. Throws `InputError` for bad usage.
std::optional<Request> parseCommandLine(int argc, char **argv);

} // namespace mlc::cli
