#include "runtime/device/cuda/recording.h"

#include "runtime/device/cuda/gpu.h"

namespace mlc::cuda {

static void callAll(const std::vector<Recording::Work> &works) {
  for (const Recording::Work &work : works)
    work();
}

void Recording::addGraph(const Work &work) {
  const Driver &api = driver();
  check(api.cuStreamBeginCapture(gpu.compute, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
        "begin a graph");
  std::exception_ptr failure;
  gpu.branches.emplace(gpu.compute);
  try {
    work();
    gpu.joinBranches();
  } catch (...) {
    failure = std::current_exception();
  }
  gpu.branches.reset();
  CUgraph graph = nullptr;
  CUresult result = api.cuStreamEndCapture(gpu.compute, &graph);
  std::unique_ptr<CUgraph_st, decltype(api.cuGraphDestroy)> owner(graph, api.cuGraphDestroy);
  if (failure)
    std::rethrow_exception(failure);
  check(result, "capture a graph");
  steps.emplace_back([instance = gpu.keepGraph(graph), stream = gpu.compute] {
    check(driver().cuGraphLaunch(instance, stream), "launch a graph");
  });
}

void Recording::addEager(Work work) {
  endSegment();
  steps.push_back(std::move(work));
}

void Recording::endSegment() {
  if (segment.size() == 1)
    steps.push_back(std::move(segment.front()));
  else if (!segment.empty())
    addGraph([&] { callAll(segment); });
  segment.clear();
}

void Recording::replay() const { callAll(steps); }

} // namespace mlc::cuda
