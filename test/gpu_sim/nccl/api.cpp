// NCCL's own functions.
#include "test/gpu_sim/driver/text.h"
#include "test/gpu_sim/nccl/group.h"

#include <csignal>
#include <cstring>
#include <random>
#include <unistd.h>

using namespace mlc::sim;
using namespace mlc::sim::nccl;

namespace {

template <typename T>
T &deref(T *pointer, const char *function = __builtin_FUNCTION()) {
  if (!pointer)
    fail(concat(function, ": a pointer argument is null"));
  return *pointer;
}

ncclResult_t initialize(const char *function, ncclComm_t &handle, ncclUniqueId uniqueId, int rank,
                        int ranks, int device, bool isBlocking) {
  logCall(function, device);
  handle = nullptr;
  noteUnsafeForCapture(function);
  if (device < 0)
    fail(concat(function, ": the thread has no current context, so NCCL would pick GPU 0"));
  if (rank < 0 || rank >= ranks)
    fail(concat(function, ": the rank is ", rank, ", but there are ", ranks, " ranks"));
  CliqueId id;
  std::memcpy(&id, &uniqueId, sizeof id);
  if (id.creator <= 0)
    fail(concat(function, ": the id is not from ncclGetUniqueId"));
  if (kill(id.creator, 0) != 0 && errno == ESRCH)
    return setLastError(ncclRemoteError, "the process that made the id has ended");
  CUcontext context = nullptr; // CUDA's runtime, which NCCL uses, never releases it.
  if (cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS)
    return setLastError(ncclUnhandledCudaError, "cannot retain the device's context");

  auto *communicator = new Communicator(id, rank, ranks, device, isBlocking);
  handle = communicator->handle();
  if (!isBlocking)
    runInBackground(); // It may be polled while nothing else is.
  return submit(function, *communicator, [communicator, &handle] {
    ncclResult_t result = communicator->connect();
    if (communicator->isBlocking && result != ncclSuccess && result != ncclInProgress) {
      communicator->end();
      handle = nullptr;
    }
    return result;
  });
}

ncclResult_t launch(Collective collective, const void *sendBuffer, void *receiveBuffer,
                    ncclComm_t handle, CUstream stream) {
  const char *function = collective.function();
  Communicator &communicator = Communicator::of(handle, function);
  if (communicator.isFinalized)
    fail(concat(function, ": the communicator is finalized"));
  collective.check(communicator.ranks);
  if (collective.count == 0)
    return ncclSuccess;

  auto send = reinterpret_cast<uint64_t>(sendBuffer);
  auto receive = reinterpret_cast<uint64_t>(receiveBuffer);
  size_t sent = collective.sentBytes(communicator.rank);
  bool isGather = collective.kind == Collective::Kind::AllGather;
  bool isInPlace = send == receive + (isGather ? communicator.rank * sent : 0);
  if (sent > 0 && !isInPlace && send < receive + collective.receivedBytes(communicator.ranks) &&
      receive < send + sent)
    fail(concat(function, ": the buffers overlap, but not as they do for a call in place"));

  noteCollective(function, communicator);
  return submit(function, communicator, [=, &communicator] {
    return communicator.enqueue(collective, send, receive, stream);
  });
}

/// What the three ways to end a communicator begin with.
Communicator &prepareToEnd(ncclComm_t handle, const char *function) {
  Communicator &communicator = Communicator::of(handle, function);
  noteUnsafeForCapture(function);
  communicator.claim(function);
  communicator.checkNoGraphs(function);
  return communicator;
}

} // namespace

ncclResult_t ncclGetVersion(int *version) {
  deref(version) = NCCL_VERSION_CODE;
  return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
  constexpr const char *kTexts[ncclNumResults] = {
      "no error",
      "a call to CUDA failed",
      "a system call failed",
      "internal error",
      "invalid argument",
      "invalid usage",
      "a remote process has exited, or the network has failed",
      "the operation is in progress"};
  return size_t(result) < std::size(kTexts) ? kTexts[result] : "unknown result";
}

const char *ncclGetLastError(ncclComm_t) { return lastError(); }

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
  std::random_device entropy;
  CliqueId id{uint64_t(entropy()) << 32 | entropy(), getpid()};
  deref(uniqueId) = {};
  std::memcpy(uniqueId, &id, sizeof id);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *handle, int ranks, ncclUniqueId id, int rank) {
  return initialize(__func__, deref(handle), id, rank, ranks, currentDevice(), true);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *handle, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
  ncclConfig_t defaults = NCCL_CONFIG_INITIALIZER;
  if (config && config->magic != defaults.magic)
    fail("ncclCommInitRankConfig: the configuration is not from NCCL_CONFIG_INITIALIZER");
  return initialize(__func__, deref(handle), id, rank, ranks, currentDevice(),
                    !config || config->blocking != 0);
}

ncclResult_t ncclCommInitAll(ncclComm_t *handles, int ranks, const int *devices) {
  if (cuInit(0) != CUDA_SUCCESS)
    return setLastError(ncclUnhandledCudaError, "cannot start the driver");
  ncclUniqueId id;
  ncclGetUniqueId(&id);
  startGroup();
  ncclResult_t result = ncclSuccess;
  for (int rank = 0; rank < ranks && result == ncclSuccess; ++rank)
    result = initialize(__func__, (&deref(handles))[rank], id, rank, ranks,
                        devices ? devices[rank] : rank, true);
  ncclResult_t ended = endGroup(__func__);
  return result == ncclSuccess ? ended : result;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t *state) {
  Communicator &communicator = Communicator::of(handle, __func__);
  deref(state) = communicator.isBlocking ? communicator.asyncError() : communicator.advance();
  return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t handle) {
  Communicator &communicator = prepareToEnd(handle, __func__);
  if (std::exchange(communicator.isFinalized, true))
    fail("ncclCommFinalize: the communicator is already finalized");
  return submit(__func__, communicator, [&communicator] { return communicator.flush(); });
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  if (!handle)
    return ncclSuccess;
  Communicator &communicator = prepareToEnd(handle, __func__);
  if (communicator.isInProgress())
    fail("ncclCommDestroy: an earlier call is in progress; poll ncclCommGetAsyncError first");
  runUntil(__func__, [&] { return communicator.flush() == ncclSuccess; });
  communicator.end();
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t handle) {
  if (handle)
    prepareToEnd(handle, __func__).end();
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  logCall(__func__, currentDevice());
  startGroup();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  logCall(__func__, currentDevice());
  return endGroup(__func__);
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclRedOp_t reduction, ncclComm_t handle, cudaStream_t stream) {
  return launch({Collective::Kind::AllReduce, count, type, reduction}, send, receive, handle,
                stream);
}

ncclResult_t ncclAllGather(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclComm_t handle, cudaStream_t stream) {
  return launch({Collective::Kind::AllGather, count, type}, send, receive, handle, stream);
}

ncclResult_t ncclBroadcast(const void *send, void *receive, size_t count, ncclDataType_t type,
                           int root, ncclComm_t handle, cudaStream_t stream) {
  return launch({.kind = Collective::Kind::Broadcast, .count = count, .type = type, .root = root},
                send, receive, handle, stream);
}
