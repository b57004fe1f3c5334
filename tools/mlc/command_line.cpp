#include "compiler/frontend/import/batch_size.h"
#include "runtime/support/error.h"
#include "tools/mlc/request.h"
#include "tools/mlc/target_flags.h"
#include "tools/program/arguments.h"
#include "tools/program/flag_values.h"

#include <CLI/CLI.hpp>

#include <set>
#include <span>

namespace mlc::cli {
namespace {

constexpr int64_t kMaxReplicas = 4096;
constexpr double kMaxBucketMiB = 1 << 20;

void addCount(CLI::App &command, const char *flag, int64_t &count, int64_t most, const char *help) {
  auto take = [&count, flag, most](const std::string &text) {
    count = static_cast<int64_t>(program::parseCount(flag, text, 1, most));
  };
  command.add_option_function<std::string>(flag, take, help)->type_name("N");
}

/// They take effect in the order in which they stand.
void addFreezingFlags(CLI::App &command, std::vector<frontend::Freezing> &flags) {
  auto add = [&](const char *flag, bool trainable, const char *help) {
    auto take = [&flags, trainable](const std::string &text) {
      flags.push_back({text, trainable});
    };
    command.add_option_function<std::string>(flag, take, help)
        ->trigger_on_parse()
        ->type_name("REGEX");
  };
  add("--freeze", false, "Do not train the layers or nested models whose whole name matches");
  add("--unfreeze", true, "Train them; of these two flags, a later one overrides an earlier");
}

void addTargetFlags(CLI::App &command, Request &request) {
  TargetOptions &target = request.target;
  command
      .add_option_function<std::string>(
          "--target", [&](auto &text) { target.target = parseTarget(text); },
          "The kind of device: cpu, or cuda for NVIDIA's GPUs")
      ->type_name("KIND");
  command
      .add_option("--cpu", target.cpu,
                  "Such as x86-64-v3 (default: this machine's, or that for a library or bundle)")
      ->type_name("NAME");
  command
      .add_option_function<std::vector<std::string>>(
          "--gpu-arch",
          [&](auto &names) {
            std::set<int> archs;
            for (const std::string &name : names)
              archs.insert(parseGpuArch(name));
            target.gpuArchs.assign(archs.begin(), archs.end());
          },
          "Add machine code for these GPUs, so that the driver need not compile any")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("sm_NN,...");
  command
      .add_option_function<std::string>(
          "--precision", [&](auto &text) { target.precision = parsePrecision(text); },
          "float32 (default); or tf32 or mixed_bfloat16, which use a GPU's tensor cores")
      ->type_name("NAME");
}

CLI::App &addCommand(CLI::App &app, Request &request, const std::string &name,
                     Request::Command kind, const std::string &help, const std::string &footer) {
  CLI::App &command = *app.add_subcommand(name, help);
  command.footer(footer)->callback([&request, kind] { request.command = kind; });
  command.add_option("MODEL", request.model, "A .keras or .h5 file, or a model's JSON")
      ->required()
      ->type_name("");

  command.option_defaults()->group("COMPILER OPTIONS");
  frontend::ImportOptions &import = request.import;
  addCount(command, "--batch-size", import.batchSize, frontend::kMaxBatchSize,
           "Rows in a batch (default: 32)");
  auto addSpec = [&](const char *flag, std::optional<std::string> &spec, const char *about) {
    command.add_option_function<std::string>(
               flag, [&](auto &text) { spec = text; }, about)
        ->type_name("SPEC");
  };
  addSpec("--optimizer", import.optimizer, "Such as adam or 'SGD(learning_rate=0.02)'");
  addSpec("--loss", import.loss, "Such as mse; for several outputs, OUTPUT=SPEC,...");
  addSpec("--loss-weights", import.lossWeights, "For several outputs: OUTPUT=NUMBER,...");
  addSpec("--metrics", import.metrics, "Such as accuracy,mae");
  command.add_option("--input-shape", import.inputShapes, "For lengths that the model leaves open")
      ->allow_extra_args(false)
      ->type_name("[NAME=]D1,D2");
  command.add_flag("--ignore-weights", request.ignoresWeights,
                   "Start from the initializers, not from the weights in MODEL");
  addFreezingFlags(command, import.freezing);
  addTargetFlags(command, request);
  addCount(command, "--replicas", request.target.replicas, kMaxReplicas,
           "How many copies of the model share each batch (default: 1)");
  command
      .add_option_function<double>(
          "--bucket-size",
          [&](double mebibytes) {
            if (!(mebibytes >= 0 && mebibytes <= kMaxBucketMiB))
              throw CLI::ValidationError("--bucket-size",
                                         "expected a number of MiB from 0 to 1048576");
            request.target.bucketBytes = static_cast<int64_t>(mebibytes * (1 << 20));
          },
          "How many MiB of gradients replicas exchange at once (default: 25)")
      ->type_name("MIB");
  command.add_flag(
      "--local-batch-norm", request.target.localBatchNorm,
      "Normalize by each replica's own rows: less exchange, but results depend on --replicas");
  command
      .add_option_function<std::string>(
          "--memory-limit",
          [&](auto &text) { request.target.memoryLimit = parseMemoryLimit(text); },
          "Recompute activations until a replica's planned memory fits, such as 512M or 1.5GiB")
      ->type_name("SIZE");
  return command;
}

Request::Emit parseEmit(const std::string &kind) {
  if (kind == "executable")
    return Request::Emit::Executable;
  if (kind == "library")
    return Request::Emit::Library;
  if (kind == "mlir")
    return Request::Emit::Mlir;
  if (kind == "llvm")
    return Request::Emit::Llvm;
  if (kind == "ptx")
    return Request::Emit::Ptx;
  throw InputError("--emit takes executable, library, mlir, llvm or ptx, not '" + kind + "'");
}

void addCompile(CLI::App &app, Request &request) {
  CLI::App &command =
      addCommand(app, request, "compile", Request::Command::Compile,
                 "Compile a model into a program that trains, evaluates and predicts",
                 "Example:\n  mlc compile model.json --batch-size 128 --optimizer "
                 "'Adam(learning_rate=0.002)'\n"
                 "  ./model train --data data.npz --epochs 5 --save-weights model.weights.h5");
  command
      .add_option_function<std::string>(
          "-o,--output", [&](auto &path) { request.output = path; },
          "Where to write (default: MODEL's name without its suffix); - prints text")
      ->type_name("OUT");
  command
      .add_option_function<std::string>(
          "--emit", [&](auto &kind) { request.emit = parseEmit(kind); },
          "executable (default); library, for libOUT.so and OUT.h; or mlir, llvm or ptx")
      ->type_name("KIND");
  command.add_flag("--bundle", request.bundle,
                   "Make OUT a folder that runs where mlc is not installed");
}

void addSummary(CLI::App &app, Request &request) {
  addCommand(app, request, "summary", Request::Command::Summary,
             "Show a model's layers, shapes, parameters, FLOPs and planned memory",
             "Example:\n  mlc summary model.json --batch-size 128 --html plan.html")
      .add_option_function<std::string>(
          "--html", [&](auto &path) { request.page = path; },
          "Also write a page that shows the graph, the kernels, the all-reduces and the arena")
      ->type_name("FILE");
}

void addDoctor(CLI::App &app, Request &request) {
  app.add_subcommand("doctor", "Say which CPUs, GPUs and libraries mlc finds, and what is missing")
      ->callback([&request] { request.command = Request::Command::Doctor; });
}

void addInspect(CLI::App &app, Request &request) {
  CLI::App &command = *app.add_subcommand(
      "inspect", "List the tensors and the step in a file of weights or a checkpoint");
  command.footer("Example:\n  mlc inspect model.weights.h5");
  command
      .add_option(
          "FILE", request.model,
          "A .weights.h5, .h5 or .keras file, a checkpoint of mlc or TensorFlow, or its folder")
      ->type_name("")
      ->required();
  command.callback([&request] { request.command = Request::Command::Inspect; });
}

void refuseMisspeltFlags(const CLI::App &command) {
  for (const std::string &word : command.remaining())
    program::refuseMisspeltFlag(command, word);
}

void parse(CLI::App &app, int argc, char **argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError &) {
    for (const CLI::App *command : app.get_subcommands())
      refuseMisspeltFlags(*command);
    throw;
  }
}

/// Hands the program's own flags on, after checking them, so that a typo costs no compilation.
std::vector<std::string> programArguments(const CLI::App &command,
                                          std::span<CLI::Option *const> programFlags) {
  refuseMisspeltFlags(command);
  std::vector<std::string> arguments{command.get_name()};
  for (const CLI::Option *flag : programFlags)
    for (const std::string &value : flag->results()) {
      std::string name = "--" + flag->get_single_name();
      if (flag->get_items_expected_max() == 0)
        arguments.push_back(name + "=" + value);
      else
        arguments.insert(arguments.end(), {name, value});
    }
  std::ranges::copy(command.remaining(), std::inserter(arguments, arguments.begin() + 1));

  std::vector<const char *> argv{"mlc"};
  for (const std::string &argument : arguments)
    argv.push_back(argument.c_str());
  program::parseArguments(static_cast<int>(argv.size()), argv.data());
  return arguments;
}

void addRun(CLI::App &app, Request &request, const std::string &name, program::Command kind,
            const std::string &help, const std::string &exampleFlags) {
  CLI::App &command = addCommand(app, request, name, Request::Command::Run,
                                 "Compile a model (cached), then " + help,
                                 "Example:\n  mlc " + name + " model.json " + exampleFlags);
  command.allow_extras()->option_defaults()->group("OPTIONS");
  size_t compilerFlags = command.get_options().size();
  // The flags store their values here, so it must live as long as the command.
  auto values = std::make_shared<program::Arguments>();
  program::addFlags(command, kind, *values);
  command.callback([&command, &request, compilerFlags, values] {
    std::vector<CLI::Option *> flags = command.get_options();
    request.command = Request::Command::Run;
    request.devices = values->devices;
    request.threads = values->model.threads;
    request.timeoutSeconds = values->model.timeout_seconds;
    request.runsAlone = values->runsAlone;
    request.programArguments = programArguments(command, std::span(flags).subspan(compilerFlags));
  });
}

} // namespace

std::optional<Request> parseCommandLine(int argc, char **argv) {
  Request request;
  CLI::App app("Compiles a Keras model into a native program that trains it.", "mlc");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", "mlc " MLC_VERSION);
  app.footer("Example:\n  mlc compile model.json\n  ./model train --data data.npz --epochs 5");
  app.require_subcommand(0, 1);

  addCompile(app, request);
  addSummary(app, request);
  addRun(app, request, "train", program::Command::Train, "train it",
         "--data data.npz --epochs 5 --save-weights model.weights.h5");
  addRun(app, request, "evaluate", program::Command::Evaluate, "report its loss and metrics",
         "--data test.npz --weights model.weights.h5");
  addRun(app, request, "predict", program::Command::Predict, "write its predictions",
         "--data new.npz --weights model.weights.h5 --output y.npy");
  addInspect(app, request);
  addDoctor(app, request);

  constexpr const char *kCommands = "the commands are compile, summary, train, evaluate, "
                                    "predict, inspect and doctor; see mlc --help";
  if (argc > 1 && argv[1][0] != '-' && !app.get_subcommand_no_throw(argv[1]))
    throw InputError(std::string("'") + argv[1] + "' is not a command; " + kCommands);
  try {
    parse(app, argc, argv);
  } catch (const CLI::Success &answered) {
    app.exit(answered);
    return std::nullopt;
  } catch (const CLI::ParseError &error) {
    throw InputError(error.what() + std::string("; see --help"));
  } catch (const program::Failure &failure) {
    throw InputError(failure.what());
  }
  if (app.get_subcommands().empty())
    throw InputError(std::string("a command is needed; ") + kCommands);
  if (request.command == Request::Command::Inspect || request.command == Request::Command::Doctor)
    return request;
  const CLI::App &command = *app.get_subcommands().front();
  if (command.count("--batch-size") == 0)
    request.import.batchSize = 0;
  request.namesTarget = command.count("--target") > 0;
  request.namesReplicas = command.count("--replicas") > 0;
  settleTargetFlags(request);
  return request;
}

} // namespace mlc::cli
