#include "test/gpu_sim/driver/stream.h"

#include "test/gpu_sim/driver/machine.h"

namespace mlc::sim {

void Capture::violate(CUresult code, const std::string &message) {
  if (!isOver())
    status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  misuse(code, message);
}

Stream::Stream(int device, Kind kind)
    : device(device), kind(kind),
      lane(machine().scheduler.addLane(
          device, kind == Kind::Legacy ? "the legacy stream"
                                       : concat("stream ", ++machine().devices[device].streams))) {}

void Stream::submit(Operation operation) {
  if (!capture)
    return machine().scheduler.issue(lane, tail(), operation);
  if (capture->status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    misuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error has invalidated the capture");
  // A lane runs in order, so a node that does not follow the lane's last one needs another.
  auto isFree = [&](size_t other) { return captureClock[other] == capture->allNodes[other]; };
  auto free = std::ranges::find_if(captureLanes, isFree);
  size_t captureLane =
      free != captureLanes.end() ? *free : captureLanes.emplace_back(capture->graph.lanes++);
  capture->nodesByLane.resize(capture->graph.lanes);
  capture->nodesByLane[captureLane].push_back(capture->graph.nodes.size());
  capture->graph.nodes.push_back({captureLane, captureClock, std::move(operation)});
  captureClock.include(captureLane, captureClock[captureLane] + 1);
  capture->allNodes.include(captureClock);
}

Clock &Stream::tail() {
  if (kind == Kind::NonBlocking)
    return clock;
  if (kind == Kind::Legacy)
    forbidInCapture(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream");
  Kind partner = kind == Kind::Legacy ? Kind::Blocking : Kind::Legacy;
  for (const auto &[handle, other] : machine().streams)
    if (other->device == device && other->kind == partner)
      clock.include(other->clock);
  return clock;
}

Clock &Stream::tailForHost() {
  if (capture)
    capture->violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured");
  forbidInCapture();
  return tail();
}

void Stream::join(const std::shared_ptr<Capture> &joined, const Clock &after) {
  if (kind != Kind::NonBlocking)
    joined->violate(kind == Kind::Legacy ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                         : CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                    "only a stream made with CU_STREAM_NON_BLOCKING is safe to capture");
  if (device != joined->graph.device)
    joined->violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the capture is of another GPU");
  capture = joined;
  beganCapture = capture->graph.nodes.empty();
  captureLanes.clear();
  captureClock = after;
  // The fork counts as work, so that even an idle stream has to be joined back.
  submit([](const Position &) { return Task{"a fork", [](Memory &) {}}; });
}

// A node's handle is its number, from 1.

std::span<const CUgraphNode> Stream::captureTips() {
  auto lastIn = [&](size_t chain) { return capture->nodesByLane[chain][captureClock[chain] - 1]; };
  Clock followed;
  for (size_t chain = 0; chain < captureClock.lanes(); ++chain)
    if (captureClock[chain] > 0)
      followed.include(capture->graph.nodes[lastIn(chain)].after);
  tips.clear();
  for (size_t chain = 0; chain < captureClock.lanes(); ++chain)
    if (captureClock[chain] > followed[chain])
      tips.push_back(reinterpret_cast<CUgraphNode>(lastIn(chain) + 1));
  return tips;
}

void Stream::setCaptureTips(std::span<const CUgraphNode> nodes) {
  captureClock = {};
  for (CUgraphNode handle : nodes) {
    size_t index = reinterpret_cast<size_t>(handle) - 1;
    if (index >= capture->graph.nodes.size() || std::ranges::count(nodes, handle) > 1)
      capture->violate(CUDA_ERROR_INVALID_VALUE, "a node is unknown, or is named twice");
    const Graph::Node &node = capture->graph.nodes[index];
    captureClock.include(node.after);
    captureClock.include(node.lane, node.after[node.lane] + 1);
  }
}

CUresult query(const Clock &work, bool &wasPolled) {
  Scheduler &scheduler = machine().scheduler;
  if (!scheduler.hostKnows(work) && (!std::exchange(wasPolled, true) || !scheduler.poll(work)))
    return CUDA_ERROR_NOT_READY;
  wasPolled = false;
  return CUDA_SUCCESS;
}

void forbidInCapture(CUresult code, const char *what) {
  for (const auto &[handle, stream] : machine().streams)
    if (stream->capture && stream->capture->thread == std::this_thread::get_id())
      stream->capture->violate(code, concat(what, " is forbidden while the thread is capturing"));
}

} // namespace mlc::sim
