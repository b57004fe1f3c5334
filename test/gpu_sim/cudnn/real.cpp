#include "test/gpu_sim/cudnn/real.h"

#include "test/gpu_sim/cudnn/message.h"
#include "test/gpu_sim/driver/exports.h"

#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

namespace mlc::sim::cudnn {
namespace {

const char *libraryPath() {
  const char *path = std::getenv("GPU_SIM_CUDNN");
  return path ? path : MLC_REAL_CUDNN;
}

/// Returns its socket. It ends when that is closed.
int startPlanner() {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
    fail(std::string("cuDNN: cannot make a socket: ") + std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, sockets[1], STDIN_FILENO);
  // In a group of its own, it outlasts the Ctrl-C that the program may handle.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  // Freed memory is overwritten, which shows a descriptor that was destroyed too soon.
  std::vector<const char *> environment = {"MALLOC_PERTURB_=165",
                                           "LD_LIBRARY_PATH=" MLC_PLANNER_LIBRARIES};
  for (char **variable = environ; *variable; ++variable)
    if (std::string_view(*variable).starts_with("CUDNN_"))
      environment.push_back(*variable);
  environment.push_back(nullptr);
  const char *arguments[] = {MLC_CUDNN_PLANNER, libraryPath(), nullptr};
  if (int error =
          posix_spawn(nullptr, arguments[0], &actions, &attributes, const_cast<char **>(arguments),
                      const_cast<char **>(environment.data())))
    fail(std::string("cuDNN: cannot start " MLC_CUDNN_PLANNER ": ") + std::strerror(error));
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(sockets[1]);
  return sockets[0];
}

cudnnStatus_t exchange(Message &message) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static const int socket = startPlanner();
  if (!message.send(socket) || !message.receive(socket))
    fail(std::string("cuDNN: the real library, ") + libraryPath() +
         ", is missing or has crashed. Install cuDNN 9 in the CUDA toolkit, or set GPU_SIM_CUDNN "
         "to the path of libcudnn_graph.so.9");
  if (message.status != CUDNN_STATUS_SUCCESS)
    real::lastError() = message.data;
  return message.status;
}

cudnnStatus_t callOn(Call call, cudnnBackendDescriptor_t descriptor) {
  Message message(call);
  message.descriptor = descriptor;
  return exchange(message);
}

Message attributeMessage(Call call, cudnnBackendDescriptor_t descriptor,
                         cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                         int64_t count, const void *elements) {
  Message message(call);
  message.descriptor = descriptor;
  message.name = name;
  message.type = type;
  message.count = count;
  message.hasData = elements;
  if (elements && count > 0) {
    message.bytes = count * bytesOf(type);
    if (message.bytes > sizeof message.data)
      fail("cuDNN: an attribute of " + std::to_string(count) + " elements is not simulated");
    std::memcpy(message.data, elements, message.bytes);
  }
  return message;
}

} // namespace

size_t bytesOf(cudnnBackendAttributeType_t type) {
  switch (type) {
  case CUDNN_TYPE_BOOLEAN:
  case CUDNN_TYPE_CHAR: return 1;
  case CUDNN_TYPE_HANDLE:
  case CUDNN_TYPE_INT64:
  case CUDNN_TYPE_DOUBLE:
  case CUDNN_TYPE_VOID_PTR:
  case CUDNN_TYPE_BACKEND_DESCRIPTOR: return 8;
  case CUDNN_TYPE_FRACTION: return sizeof(cudnnFraction_t);
  default: return 4;
  }
}

size_t real::version() {
  Message message(Call::Version);
  exchange(message);
  return message.count;
}

std::string real::errorString(cudnnStatus_t status) {
  Message message(Call::ErrorString);
  message.status = status;
  exchange(message);
  return message.data;
}

std::string &real::lastError() {
  thread_local std::string reason;
  return reason;
}

cudnnStatus_t real::create(cudnnBackendDescriptorType_t type,
                           cudnnBackendDescriptor_t *descriptor) {
  Message message(Call::Create);
  message.name = type;
  exchange(message);
  *descriptor = message.descriptor;
  return message.status;
}

cudnnStatus_t real::destroy(cudnnBackendDescriptor_t descriptor) {
  return callOn(Call::Destroy, descriptor);
}

cudnnStatus_t real::finalize(cudnnBackendDescriptor_t descriptor) {
  return callOn(Call::Finalize, descriptor);
}

cudnnStatus_t real::set(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t count, const void *elements) {
  Message message = attributeMessage(Call::Set, descriptor, name, type, count, elements);
  return exchange(message);
}

cudnnStatus_t real::get(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t requested, int64_t *count,
                        void *elements) {
  Message message = attributeMessage(Call::Get, descriptor, name, type, requested, elements);
  if (exchange(message) != CUDNN_STATUS_SUCCESS)
    return message.status;
  if (count)
    *count = message.count;
  std::copy_n(message.data, message.bytes, static_cast<char *>(elements));
  return CUDNN_STATUS_SUCCESS;
}

void real::require(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    fail("cuDNN: the real library refused the stand-in's own call: " + errorString(status) + ": " +
         lastError());
}

} // namespace mlc::sim::cudnn
