#include "runtime/cluster/link.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace mlc::cluster {

void Link::post(std::shared_ptr<const Message> message) {
  outbox.push_back(std::move(message));
  flush();
}

void Link::flush() {
  while (!outbox.empty()) {
    const std::string &body = outbox.front()->body;
    Header own{static_cast<uint64_t>(outbox.front()->topic), body.size()};
    size_t ofHeader = std::min(sent, sizeof own), ofBody = sent - ofHeader;
    iovec parts[] = {{reinterpret_cast<char *>(&own) + ofHeader, sizeof own - ofHeader},
                     {const_cast<char *>(body.data()) + ofBody, body.size() - ofBody}};
    msghdr rest{.msg_iov = parts, .msg_iovlen = std::size(parts)};
    ssize_t count = sendmsg(socket.get(), &rest, MSG_NOSIGNAL);
    if (count < 0) {
      // Only reading closes the link, since the peer's last message may say why it has gone.
      if (errno != EAGAIN && errno != EINTR)
        outbox.clear();
      return;
    }
    sent += count;
    if (sent == sizeof own + body.size()) {
      outbox.pop_front();
      sent = 0;
    }
  }
}

bool Link::receive(void *into, size_t bytes) {
  while (received < bytes && !closed) {
    ssize_t count = recv(socket.get(), static_cast<char *>(into) + received, bytes - received, 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
      return false;
    closed = count <= 0;
    stirred = true;
    received += std::max<ssize_t>(count, 0);
  }
  received = 0;
  return !closed;
}

std::optional<Message> Link::read() {
  if (!incoming) {
    if (!receive(&header, sizeof header))
      return std::nullopt;
    closed = header.bytes > mostBytes;
    if (closed)
      return std::nullopt;
    incoming.emplace(static_cast<Topic>(header.topic)).body.resize(header.bytes);
  }
  if (!receive(incoming->body.data(), header.bytes))
    return std::nullopt;
  return std::exchange(incoming, std::nullopt);
}

} // namespace mlc::cluster
