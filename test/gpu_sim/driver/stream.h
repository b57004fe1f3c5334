// Streams, events, and the graphs that are captured from them.
#pragma once

#include "test/gpu_sim/driver/scheduler.h"

#include <span>
#include <thread>

namespace mlc::sim {

/// Its lanes are chains of nodes, numbered from 0, and its clocks count its own nodes.
struct Graph {
  struct Node {
    size_t lane;
    Clock after;
    Operation operation;
  };

  int device;
  size_t lanes = 0;
  std::vector<Node> nodes;
};

struct Capture {
  Graph graph;
  Clock allNodes;
  std::vector<std::vector<size_t>> nodesByLane;
  uint64_t id;
  std::thread::id thread = std::this_thread::get_id();
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;

  bool isOver() const { return status == CU_STREAM_CAPTURE_STATUS_NONE; }
  /// Invalidates it unless it is over, and reports the misuse.
  [[noreturn]] void violate(CUresult code, const std::string &message);
};

struct Stream {
  enum class Kind : uint8_t { NonBlocking, Blocking, Legacy };

  Stream(int device, Kind kind);

  /// Queues it, or captures it.
  void submit(Operation operation);
  /// The work that anything queued now must follow. Not for a stream that is being captured.
  Clock &tail();
  /// The same, for the host to wait for or ask about.
  Clock &tailForHost();
  void join(const std::shared_ptr<Capture> &joined, const Clock &after);
  /// The captured nodes that the next one would directly follow.
  std::span<const CUgraphNode> captureTips();
  void setCaptureTips(std::span<const CUgraphNode> nodes);

  int device;
  Kind kind;
  size_t lane;
  Clock clock;
  bool wasPolled = false;

  std::shared_ptr<Capture> capture;

  Clock captureClock;
  bool beganCapture = false;
  std::vector<size_t> captureLanes; ///< All that it has used in this capture.
  std::vector<CUgraphNode> tips;
};

struct Event {
  int device;
  bool hasTiming;
  bool isRecorded = false, wasPolled = false;
  std::shared_ptr<Capture> capture; ///< If it was last recorded in one, which `clock` is then of.
  Clock clock;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

/// What cuStreamQuery and cuEventQuery answer. The first answer for new work is always "not ready".
CUresult query(const Clock &work, bool &wasPolled);

/// Reports the misuse if the calling thread is capturing.
void forbidInCapture(CUresult code = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                     const char *what = "this call");

} // namespace mlc::sim
