#pragma once

#include "runtime/training/hook.h"

#include <stdexcept>

namespace mlc {

/// The job is finished, and only a by-product is missing.
class Incomplete : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A job's summaries, plot and trace. None is worth its weights, so a failure to write one waits
/// until the job has ended. It outlives the hooks that use it.
class ByProducts {
public:
  /// Returns whether `write` succeeded. It must not use the devices, whose failures cannot wait.
  template <typename Write>
  bool attempt(Job &job, Write write) {
    try {
      write();
      return true;
    } catch (const std::runtime_error &error) {
      job.note(error.what());
      if (firstFailure.empty())
        firstFailure = error.what();
      return false;
    }
  }

  void checkComplete() const {
    if (!firstFailure.empty())
      throw Incomplete("the job finished, but " + firstFailure);
  }

private:
  std::string firstFailure;
};

} // namespace mlc
