#include "runtime/cluster/sockets.h"

#include "runtime/support/error.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <memory>

namespace mlc::cluster {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

struct Endpoint {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  sockaddr *get() { return reinterpret_cast<sockaddr *>(&storage); }
};

/// IPv4 comes first, so that all hosts agree on what a name means.
std::vector<Endpoint> resolve(const Address &address) {
  addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *list = nullptr;
  if (int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &list))
    throw NotYet(std::format("cannot look up '{}': {}", address.host, gai_strerror(error)));
  std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(list, freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (; list; list = list->ai_next)
    std::memcpy(endpoints.emplace_back(Endpoint{.length = list->ai_addrlen}).get(), list->ai_addr,
                list->ai_addrlen);
  std::ranges::stable_sort(endpoints, {}, [](auto &each) { return each.storage.ss_family; });
  return endpoints;
}

void enable(const Descriptor &socket, int level, int option) {
  int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

Descriptor openSocket(const Endpoint &endpoint) {
  Descriptor opened(socket(endpoint.storage.ss_family, SOCK_STREAM | kFlags, 0));
  enable(opened, SOL_SOCKET, SO_REUSEADDR);
  enable(opened, IPPROTO_TCP, TCP_NODELAY); // Accepted sockets inherit it.
  return opened;
}

/// The host and the port.
std::pair<std::string, std::string> inDigits(const sockaddr *address) {
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
              host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  return {host, port};
}

auto endOf(const Descriptor &socket, decltype(&getsockname) ask) {
  Endpoint end;
  ask(socket.get(), end.get(), &end.length);
  return inDigits(end.get());
}

/// Returns 0 or an `errno`.
int awaitConnection(const Descriptor &socket, std::chrono::milliseconds limit) {
  pollfd wanted{socket.get(), POLLOUT};
  if (poll(&wanted, 1, static_cast<int>(limit.count())) <= 0)
    return ETIMEDOUT;
  int error = 0;
  socklen_t length = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length);
  // While nobody listens on a local port, TCP may connect a socket to itself there.
  return error == 0 && endOf(socket, getsockname) == endOf(socket, getpeername) ? ECONNREFUSED
                                                                                : error;
}

} // namespace

Descriptor listenOn(const Address &address) {
  int error = 0;
  for (Endpoint &endpoint : resolve(address)) {
    Descriptor listener = openSocket(endpoint);
    if (bind(listener.get(), endpoint.get(), endpoint.length) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0)
      return listener;
    error = errno;
    if (error == EADDRINUSE || error == EACCES)
      throw InputError(std::format("the chief cannot listen on {}: {}; give the job another port, "
                                   "in TF_CONFIG or else as MLC_CHIEF=HOST:PORT",
                                   address.text(), std::strerror(error)));
  }
  throw NotYet(std::format("{}; if that is not an address of this host, but leads to it, set "
                           "MLC_LISTEN to one that is",
                           std::strerror(error)));
}

std::optional<Descriptor> acceptFrom(const Descriptor &listener) {
  int number = accept4(listener.get(), nullptr, nullptr, kFlags);
  return number < 0 ? std::nullopt : std::optional(Descriptor(number));
}

Descriptor connectTo(const Address &address, std::chrono::milliseconds limit) {
  int firstError = 0;
  for (Endpoint &endpoint : resolve(address)) {
    Descriptor socket = openSocket(endpoint);
    int error = connect(socket.get(), endpoint.get(), endpoint.length) == 0 || errno == EINPROGRESS
                    ? awaitConnection(socket, limit)
                    : errno;
    if (error == 0)
      return socket;
    firstError = firstError ? firstError : error;
  }
  throw NotYet(std::strerror(firstError));
}

std::string ownHostOf(const Descriptor &socket) { return endOf(socket, getsockname).first; }

std::string otherHostOf(const Descriptor &socket) { return endOf(socket, getpeername).first; }

std::string interfaceOf(const Descriptor &socket) {
  std::string own = ownHostOf(socket);
  ifaddrs *list = nullptr;
  if (getifaddrs(&list) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot list the network interfaces");
  std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(list, freeifaddrs);
  for (; list; list = list->ifa_next)
    if (list->ifa_addr && inDigits(list->ifa_addr).first == own)
      return list->ifa_name;
  return "lo"; // It has all of 127.0.0.0/8, but lists one.
}

} // namespace mlc::cluster
