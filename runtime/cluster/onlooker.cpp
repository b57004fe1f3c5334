#include "runtime/cluster/onlooker.h"

#include "runtime/cluster/sockets.h"

#include <cmath>
#include <format>

namespace mlc::cluster {

const std::optional<Verdict> &Onlooker::look() {
  if (verdict)
    return verdict;
  std::string trouble = "it gives no sign of life";
  try {
    if (!link)
      link = knock(place, Purpose::Run, {});
    while (std::optional<Message> message = link->read())
      if (message->topic == Topic::Verdict)
        return verdict = Verdict::takeFrom(*message);
    if (link->isClosed())
      return verdict = Verdict{Verdict::Status::Failed,
                               place.names[0] + " has died, or its connection has broken"};
    if (link->hasStirred())
      renewPatience();
  } catch (const NotYet &why) {
    trouble = why.what();
  }
  // A knock that gets no answer takes seconds, which all count.
  if ((link ? silence.seconds() : silence.seconds(/*longestGap=*/INFINITY)) > timeoutSeconds)
    verdict =
        Verdict{Verdict::Status::Failed,
                std::format("cannot reach the chief, {}: {}; gave up after {} s (see --timeout)",
                            place.names[0], trouble, timeoutSeconds)};
  return verdict;
}

} // namespace mlc::cluster
