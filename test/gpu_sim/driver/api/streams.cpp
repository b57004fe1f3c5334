#include "test/gpu_sim/driver/machine.h"

using namespace mlc::sim;

namespace {

CUstream create(Machine &m, unsigned flags) {
  checkFlags(flags, CU_STREAM_NON_BLOCKING);
  return m.streams.add({m.current(), flags ? Stream::Kind::NonBlocking : Stream::Kind::Blocking});
}

} // namespace

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return api([&](Machine &m) { deref(stream) = create(m, flags); });
}

/// A priority promises no order.
CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int) {
  return api([&](Machine &m) { deref(stream) = create(m, flags); });
}

CUresult cuStreamDestroy(CUstream handle) {
  return api([&](Machine &m) {
    auto stream = m.streams.at(handle);
    if (stream->capture)
      stream->capture->violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                               "the stream is being captured; end even a failed capture");
    if (stream->kind == Stream::Kind::Blocking)
      m.stream(CU_STREAM_LEGACY, stream->device)->clock.include(stream->clock);
    m.streams.destroy(handle);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return api([&](Machine &m) {
    m.scheduler.wait("cuStreamSynchronize", m.anyStream(stream)->tailForHost());
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return api([&](Machine &m) {
    auto stream = m.anyStream(handle);
    return query(stream->tailForHost(), stream->wasPolled);
  });
}
