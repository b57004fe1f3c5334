// The `main` of every generated program. It knows the runtime only through the C API.
#include "runtime/api/mlc.h"
#include "tools/program/arguments.h"
#include "tools/program/commands.h"
#include "tools/program/interruption.h"

#include <cstdlib>
#include <iostream>

int main(int argc, char **argv) {
  using namespace mlc::program;
  constexpr int kFailed = 1, kBadInput = 2;
  int status = 0;
  bool canResume = false;
  try {
    if (std::optional<Arguments> arguments = parseArguments(argc, argv)) {
      canResume = arguments->canResume();
      if (canResume)
        exitOnInterruptions();
      runCommand(mlc_library_image(), *arguments);
    }
    if (!std::cout.flush())
      throw Failure(MLC_FAILED, "cannot write the results to stdout");
  } catch (const Failure &failure) {
    if (failure.status == MLC_STOPPED && (canResume || failure.chiefCanResume)) {
      std::cerr << failure.what() << "; run the same command again to resume\n";
      return kReadyToResume;
    }
    std::cerr << (failure.status == MLC_STOPPED ? "" : "error: ") << failure.what() << '\n';
    status = failure.status == MLC_BAD_INPUT ? kBadInput : kFailed;
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
    status = kFailed;
  }
  if (interrupted() && !canResume)
    dieOfInterruption();
  // The exit handlers of NVIDIA's libraries would wait for a GPU that is stuck.
  if (status == kFailed) {
    std::cout.flush();
    std::_Exit(status);
  }
  return status;
}
