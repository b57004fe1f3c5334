#pragma once

#include "runtime/cluster/sockets.h"

#include <netinet/in.h>

namespace mlc::testing {

inline int freePort() {
  sockaddr_in address{};
  socklen_t length = sizeof address;
  getsockname(cluster::listenOn({"127.0.0.1", 0}).get(), reinterpret_cast<sockaddr *>(&address),
              &length);
  return ntohs(address.sin_port);
}

} // namespace mlc::testing
