#include "test/gpu_sim/driver/machine.h"

using namespace mlc::sim;

namespace {

using Time = std::chrono::steady_clock;

void record(Machine &m, CUevent eventHandle, CUstream streamHandle) {
  auto stream = m.stream(streamHandle);
  auto event = m.events.at(eventHandle, stream->device);
  if (event->hasTiming && !stream->capture) {
    event->time = std::make_shared<Time::time_point>();
    stream->submit([time = event->time](const Position &) {
      return Task{"cuEventRecord", [time](Memory &) { *time = Time::now(); }};
    });
  }
  event->clock = stream->capture ? stream->captureClock : stream->tail();
  event->capture = stream->capture;
  event->isRecorded = true;
  event->wasPolled = false;
}

/// An event that the host waits for, or asks about.
std::shared_ptr<Event> eventForHost(Machine &m, CUevent handle) {
  auto event = m.events.at(handle);
  if (event->capture)
    event->capture->violate(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture");
  forbidInCapture();
  return event;
}

} // namespace

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return api([&](Machine &m) {
    checkFlags(flags, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    deref(event) = m.events.add({m.current(), !(flags & CU_EVENT_DISABLE_TIMING)});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return api([&](Machine &m) { m.events.destroy(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return api([&](Machine &m) { record(m, event, stream); });
}

CUresult cuStreamWaitEvent(CUstream streamHandle, CUevent eventHandle, unsigned flags) {
  return api([&](Machine &m) {
    checkFlags(flags, CU_EVENT_WAIT_DEFAULT);
    auto stream = m.stream(streamHandle);
    auto event = m.events.at(eventHandle);
    if (!event->isRecorded)
      return;
    if (event->capture && event->capture->isOver())
      event->capture->violate(CUDA_ERROR_CAPTURED_EVENT,
                              "the event was last recorded in a capture that has ended");
    if (event->capture == stream->capture)
      (stream->capture ? stream->captureClock : stream->tail()).include(event->clock);
    else if (!stream->capture)
      stream->join(event->capture, event->clock);
    else if (event->capture)
      stream->capture->violate(CUDA_ERROR_STREAM_CAPTURE_MERGE, "the event is of another capture");
    else
      stream->capture->violate(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                               "the event was recorded outside the capture");
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return api(
      [&](Machine &m) { m.scheduler.wait("cuEventSynchronize", eventForHost(m, event)->clock); });
}

CUresult cuEventQuery(CUevent handle) {
  return api([&](Machine &m) {
    auto event = eventForHost(m, handle);
    return query(event->clock, event->wasPolled);
  });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent startHandle, CUevent endHandle) {
  return api([&](Machine &m) {
    auto start = eventForHost(m, startHandle), end = eventForHost(m, endHandle);
    if (!start->time || !end->time || start->device != end->device)
      misuse(CUDA_ERROR_INVALID_HANDLE, "both events need timing, a record, and the same GPU");
    for (const auto &event : {start, end})
      if (query(event->clock, event->wasPolled) != CUDA_SUCCESS)
        return CUDA_ERROR_NOT_READY;
    deref(milliseconds) =
        std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    return CUDA_SUCCESS;
  });
}
