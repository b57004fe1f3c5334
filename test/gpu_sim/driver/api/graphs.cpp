// Capturing streams into graphs, and launching those.
#include "test/gpu_sim/driver/machine.h"

using namespace mlc::sim;

namespace {

CUstreamCaptureStatus statusOf(const Stream &stream) {
  return stream.capture ? stream.capture->status : CU_STREAM_CAPTURE_STATUS_NONE;
}

void launch(Scheduler &scheduler, GraphExec &exec, Clock &stream) {
  Clock start = stream;
  start.include(exec.launches);
  std::vector<uint64_t> earlierTicks;
  for (size_t lane : exec.lanes)
    earlierTicks.push_back(scheduler.issued()[lane]);
  for (const Graph::Node &node : exec.graph.nodes) {
    Clock clock = start;
    for (size_t lane = 0; lane < node.after.lanes(); ++lane)
      clock.include(exec.lanes[lane], earlierTicks[lane] + node.after[lane]);
    scheduler.issue(exec.lanes[node.lane], clock, node.operation);
    exec.launches.include(clock);
  }
  stream.include(exec.launches);
}

} // namespace

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return api([&](Machine &m) {
    auto stream = m.stream(handle);
    if (stream->capture)
      misuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is already being captured");
    if (mode != CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)
      misuse(CUDA_ERROR_INVALID_VALUE, "use CU_STREAM_CAPTURE_MODE_THREAD_LOCAL: GLOBAL restricts "
                                       "other threads, and RELAXED hides mistakes");
    stream->join(std::make_shared<Capture>(Capture{.graph = {stream->device}, .id = newHandle()}),
                 {});
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return api([&](Machine &m) {
    auto origin = m.stream(handle);
    std::shared_ptr<Capture> capture = origin->capture;
    deref(graph) = nullptr;
    if (!capture)
      misuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (!origin->beganCapture)
      capture->violate(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
    if (capture->thread != std::this_thread::get_id())
      capture->violate(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                       "the capture began on another thread");

    for (const auto &[otherHandle, stream] : m.streams)
      if (stream->capture == capture)
        stream->capture = nullptr;
    // Events keep the capture alive, but must not keep what its nodes hold.
    Graph captured = std::exchange(capture->graph, {});
    if (std::exchange(capture->status, CU_STREAM_CAPTURE_STATUS_NONE) !=
        CU_STREAM_CAPTURE_STATUS_ACTIVE)
      misuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error has invalidated the capture");
    if (!origin->captureClock.covers(capture->allNodes))
      misuse(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a forked stream has not been joined back");
    *graph = m.graphs.add(std::move(captured));
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return api([&](Machine &m) { deref(status) = statusOf(*m.anyStream(stream)); });
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                CUgraph *graph, const CUgraphNode **dependencies,
                                const CUgraphEdgeData **edges, size_t *dependencyCount) {
  return api([&](Machine &m) {
    if (graph)
      misuse(CUDA_ERROR_NOT_SUPPORTED, "a graph that is being captured is not simulated");
    auto stream = m.anyStream(handle);
    deref(status) = statusOf(*stream);
    if (!stream->capture)
      return;
    if (id)
      *id = stream->capture->id;
    std::span<const CUgraphNode> tips = stream->captureTips();
    if (dependencies)
      *dependencies = tips.data();
    if (edges)
      *edges = nullptr;
    if (dependencyCount)
      *dependencyCount = tips.size();
  });
}

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode *dependencies,
                                           const CUgraphEdgeData *edges, size_t count,
                                           unsigned flags) {
  return api([&](Machine &m) {
    auto stream = m.stream(handle);
    if (!stream->capture)
      misuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (edges || flags != CU_STREAM_SET_CAPTURE_DEPENDENCIES)
      misuse(CUDA_ERROR_NOT_SUPPORTED, "only setting plain dependencies is simulated");
    stream->setCaptureTips({dependencies, count});
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return api([&](Machine &m) { m.graphs.destroy(graph); });
}

CUresult cuGraphInstantiate(CUgraphExec *handle, CUgraph graph, unsigned long long flags) {
  return api([&](Machine &m) {
    checkFlags(flags, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                          CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    GraphExec exec{m.current(), *m.graphs.at(graph, m.current())};
    for (size_t lane = 0; lane < exec.graph.lanes; ++lane)
      exec.lanes.push_back(
          m.scheduler.addLane(exec.device, concat("branch ", lane, " of a graph")));
    deref(handle) = m.graphExecs.add(std::move(exec));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  return api([&](Machine &m) { m.graphExecs.destroy(exec); });
}

CUresult cuGraphUpload(CUgraphExec exec, CUstream stream) {
  return api([&](Machine &m) { m.graphExecs.at(exec, m.stream(stream)->device); });
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream handle) {
  return api([&](Machine &m) {
    auto stream = m.stream(handle);
    if (stream->capture)
      stream->capture->violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                               "the stream is being captured");
    launch(m.scheduler, *m.graphExecs.at(exec, stream->device), stream->tail());
  });
}
