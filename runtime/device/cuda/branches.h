#pragma once

#include "runtime/device/cuda/dependencies.h"
#include "runtime/device/cuda/driver.h"

#include <functional>

namespace mlc::cuda {

/// Lets the commands that one stream captures run side by side where their memory allows. A small
/// batch's kernels leave most of a GPU idle.
class Branches {
public:
  explicit Branches(CUstream stream) : stream(stream) {}

  /// Captures what `queue` queues, which touches no other memory than `accesses`.
  void add(std::span<const Dependencies::Access> accesses, const std::function<void()> &queue);
  /// What the stream gets next, and all that is added later, follows all that was added so far.
  void join();

private:
  using Nodes = std::vector<CUgraphNode>;

  Nodes tips() const;
  void follow(std::span<const size_t> commands) const;

  CUstream stream;
  // Since the last join.
  Dependencies dependencies;
  Nodes root;
  std::vector<Nodes> lastNodes; ///< Of each command.
};

} // namespace mlc::cuda
