#include "runtime/device/cuda/branches.h"

#include <algorithm>

namespace mlc::cuda {

void Branches::add(std::span<const Dependencies::Access> accesses,
                   const std::function<void()> &queue) {
  if (lastNodes.empty())
    root = tips();
  follow(dependencies.add(accesses));
  queue();
  lastNodes.push_back(tips());
}

void Branches::join() {
  if (lastNodes.empty())
    return;
  follow(dependencies.ends());
  dependencies = {};
  lastNodes.clear();
}

Branches::Nodes Branches::tips() const {
  CUstreamCaptureStatus status{};
  const CUgraphNode *nodes = nullptr;
  const CUgraphEdgeData *edges = nullptr; // A plain edge is at least as strict as any other.
  size_t count = 0;
  check(driver().cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &edges, &count),
        "capture a graph");
  return {nodes, nodes + count};
}

void Branches::follow(std::span<const size_t> commands) const {
  Nodes nodes = commands.empty() ? root : Nodes();
  // Commands that queued nothing may share their nodes.
  for (size_t command : commands)
    for (CUgraphNode node : lastNodes[command])
      if (std::ranges::find(nodes, node) == nodes.end())
        nodes.push_back(node);
  check(driver().cuStreamUpdateCaptureDependencies(stream, nodes.data(), nullptr, nodes.size(),
                                                   CU_STREAM_SET_CAPTURE_DEPENDENCIES),
        "capture a graph");
}

} // namespace mlc::cuda
