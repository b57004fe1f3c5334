#pragma once

#include "runtime/cluster/message.h"
#include "runtime/support/descriptor.h"

#include <poll.h>

#include <deque>
#include <memory>
#include <optional>

namespace mlc::cluster {

/// Messages over one connection. No call blocks, so a frozen peer holds nobody up.
class Link {
public:
  explicit Link(Descriptor socket) : socket(std::move(socket)) {}

  /// Sends what fits now, and leaves the rest to `flush`. Links may share a large message.
  void post(std::shared_ptr<const Message> message);
  void post(Message message) { post(std::make_shared<const Message>(std::move(message))); }
  void flush();
  bool isFlushed() const { return outbox.empty(); }

  /// The next message, if all of it has come.
  std::optional<Message> read();
  /// Whether the other end has gone, or has sent what is no message.
  bool isClosed() const { return closed; }
  /// Whether any byte has come since the last call.
  bool hasStirred() { return std::exchange(stirred, false); }
  /// Until this, a long message closes the link, so that a stranger cannot fill the memory.
  void trust() { mostBytes = uint64_t{1} << 40; }

  pollfd interest() const {
    return {socket.get(), static_cast<short>(isFlushed() ? POLLIN : POLLIN | POLLOUT)};
  }

  Descriptor socket;

private:
  struct Header {
    uint64_t topic : 8, bytes : 56;
  };

  /// Returns whether `received` has reached `bytes`.
  bool receive(void *into, size_t bytes);

  std::deque<std::shared_ptr<const Message>> outbox;
  size_t sent = 0; ///< Of the first, with its header.
  Header header{};
  std::optional<Message> incoming; ///< Once its header has come.
  size_t received = 0;             ///< Of the header, or else of the body.
  uint64_t mostBytes = 1 << 18;
  bool closed = false, stirred = false;
};

} // namespace mlc::cluster
