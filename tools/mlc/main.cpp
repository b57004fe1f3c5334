#include "runtime/support/error.h"
#include "tools/mlc/commands.h"
#include "tools/mlc/doctor/doctor.h"
#include "tools/mlc/inspect.h"

#include <csignal>
#include <iostream>

using namespace mlc::cli;

static void execute(const Request &request) {
  switch (request.command) {
  case Request::Command::Compile: return compile(request);
  case Request::Command::Summary: return summarize(request);
  case Request::Command::Inspect: return inspect(request.model);
  case Request::Command::Doctor: return doctor();
  case Request::Command::Run: return run(request);
  }
}

/// Passing a limit on the size of files then fails like a full disk, here and in the linker.
/// Ignoring the signal would not last, since LLVM installs a handler for it.
static void blockFileSizeSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

int main(int argc, char **argv) {
  blockFileSizeSignal();
  try {
    if (std::optional<Request> request = parseCommandLine(argc, argv))
      execute(*request);
    if (!std::cout.flush())
      throw std::runtime_error("cannot write to the standard output");
    return 0;
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << "\n";
    return dynamic_cast<const mlc::InputError *>(&error) ? 2 : 1;
  }
}
