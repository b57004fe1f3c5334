#pragma once

#include "tools/program/arguments.h"
#include "tools/program/console.h"

#include <functional>
#include <memory>

namespace mlc::program {

/// The process's part in a cluster, if it was started in one.
class Membership {
public:
  /// Waits for the other tasks. Throws `Failure`.
  Membership(const mlc_model_image *image, const Arguments &arguments, Console &console);

  /// Null for a process that is alone, which is its own chief.
  mlc_cluster *cluster() const { return handle.get(); }
  mlc_role role() const { return handle ? mlc_cluster_role(cluster()) : MLC_CHIEF; }

  /// Does this task's `work`, and then throws the whole job's failure, if any.
  void run(const std::function<void()> &work) const;

private:
  std::unique_ptr<mlc_cluster, decltype(&mlc_cluster_destroy)> handle{nullptr, mlc_cluster_destroy};
  bool canResume;
};

} // namespace mlc::program
