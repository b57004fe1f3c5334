// TCP sockets, none of which blocks.
#pragma once

#include "runtime/cluster/place.h"
#include "runtime/support/descriptor.h"

#include <chrono>
#include <stdexcept>

namespace mlc::cluster {

/// What may be different on the next attempt, as when a host has yet to start.
struct NotYet : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws `InputError` if the port is taken, and else `NotYet`.
Descriptor listenOn(const Address &address);
/// Nothing if nobody is waiting.
std::optional<Descriptor> acceptFrom(const Descriptor &listener);
/// Throws `NotYet`.
Descriptor connectTo(const Address &address, std::chrono::milliseconds limit);

/// Of this end, in digits.
std::string ownHostOf(const Descriptor &socket);
std::string otherHostOf(const Descriptor &socket);
/// The network interface that has the address of this end, such as "eth0".
std::string interfaceOf(const Descriptor &socket);

} // namespace mlc::cluster
