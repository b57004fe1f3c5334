#pragma once

#include <netinet/in.h>

#include <cerrno>
#include <system_error>

namespace mlc::testing {

/// A port on loopback that a chief can listen on. It stays bound until the process ends, so that
/// the kernel gives it to no test that runs beside this one.
inline int freePort() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto *name = reinterpret_cast<sockaddr *>(&address);
  socklen_t length = sizeof address;
  int holder = socket(AF_INET, SOCK_STREAM, 0), yes = 1;
  if (setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(holder, name, length) != 0 || getsockname(holder, name, &length) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot find a free port");
  return ntohs(address.sin_port);
}

} // namespace mlc::testing
