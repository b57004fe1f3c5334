#include "runtime/cluster/handshake.h"

#include "runtime/cluster/awake_clock.h"
#include "runtime/cluster/sockets.h"
#include "runtime/cluster/verdict.h"
#include "runtime/support/error.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <sys/random.h>

#include <format>

namespace mlc::cluster {
namespace {

/// Changes with the meaning of any message.
const std::string kProtocol = "mlc cluster 1";
/// Beyond these, the caller that has been silent for longest makes room. A task then tries again.
constexpr size_t kMostCallers = 128;
constexpr std::chrono::seconds kPatience{2};

std::string makeChallenge() {
  std::string bytes(32, 0);
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot get random bytes");
  return bytes;
}

/// `side` keeps one side's proof from serving as the other's.
std::string prove(const std::string &token, const char *side, const std::string &challenges) {
  std::string text = side + challenges, proof(32, 0);
  if (!HMAC(EVP_sha256(), token.c_str(), static_cast<int>(token.size()),
            reinterpret_cast<const unsigned char *>(text.data()), text.size(),
            reinterpret_cast<unsigned char *>(proof.data()), nullptr))
    throw std::runtime_error("OpenSSL cannot compute an HMAC");
  return proof;
}

bool isSame(const std::string &proof, const std::string &expected) {
  return proof.size() == expected.size() &&
         CRYPTO_memcmp(proof.data(), expected.data(), proof.size()) == 0;
}

Message awaitMessage(Link &link) {
  for (AwakeClock clock; clock.seconds() < kPatience.count() && !link.isClosed();) {
    pollfd interest = link.interest();
    poll(&interest, 1, /*timeout=*/100);
    link.flush();
    if (std::optional<Message> message = link.read())
      return std::move(*message);
  }
  throw NotYet("something listens there, but does not answer as a chief does");
}

} // namespace

Door::Door(const Place &place, Purpose purpose)
    : place(place), purpose(purpose), listener(listenOn({place.listenHost, place.chief.port})) {}

std::string Door::host() const { return ownHostOf(listener); }

void Door::addInterests(std::vector<pollfd> &interests) const {
  interests.push_back({listener.get(), POLLIN});
  for (const Caller &caller : callers)
    interests.push_back(caller.link.interest());
}

std::vector<Visitor> Door::serve(std::vector<std::string> &notes) {
  std::vector<Visitor> visitors;
  for (auto caller = callers.begin(); caller != callers.end();) {
    caller->link.flush();
    std::optional<Message> hello = caller->link.read();
    try {
      if (hello)
        visitors.push_back(admit(*caller, *hello));
    } catch (const InputError &refusal) {
      notes.push_back(std::format("turned away a task from {}: {}",
                                  otherHostOf(caller->link.socket), refusal.what()));
      caller->link.post(Verdict::of(refusal).as(Topic::Verdict));
    } catch (const std::runtime_error &) {
      // A stranger gets no answer.
    }
    caller = hello || caller->link.isClosed() ? callers.erase(caller) : std::next(caller);
  }
  // One at a time, so that a flood of them cannot keep the watch from its tasks.
  if (std::optional<Descriptor> socket = acceptFrom(listener)) {
    if (callers.size() == kMostCallers)
      callers.pop_front();
    Caller &caller = callers.emplace_back(Link(std::move(*socket)), makeChallenge());
    caller.link.post(Message(Topic::Greeting, kProtocol, purpose, caller.challenge));
  }
  return visitors;
}

Visitor Door::admit(Caller &caller, Message &hello) const {
  if (hello.topic != Topic::Hello || hello.take<std::string>() != kProtocol)
    throw std::runtime_error("it is no task");
  std::string challenges = caller.challenge + hello.take<std::string>();
  if (!isSame(hello.take<std::string>(), prove(place.token, "task", challenges)))
    throw InputError("its MLC_JOB_TOKEN is not the chief's");
  auto job = hello.take<std::string>();
  auto rank = hello.take<int>();
  if (job != place.job || rank == 0 || rank < -1 || rank >= place.size())
    throw InputError("it belongs to another job than the chief at that address; all tasks of a "
                     "job must be given the same cluster, and each job its own port");
  auto settings = hello.take<Settings>();
  caller.link.post(Message(Topic::Welcome, prove(place.token, "chief", challenges)));
  caller.link.trust();
  return {std::move(caller.link), rank, std::move(settings)};
}

Link knock(const Place &place, Purpose purpose, const Settings &settings) {
  Link link(connectTo(place.chief, kPatience));
  Message greeting = awaitMessage(link);
  if (greeting.topic != Topic::Greeting ||
      !greeting.body.starts_with(Message(Topic::Greeting, kProtocol).body))
    throw NotYet("what listens there is not a chief of this version of mlc");
  greeting.take<std::string>();
  if (greeting.take<Purpose>() != purpose)
    throw NotYet("it is at another stage; start all tasks through mlc, or all as the program");

  std::string own = makeChallenge(), challenges = greeting.take<std::string>() + own;
  link.post(Message(Topic::Hello, kProtocol, own, prove(place.token, "task", challenges), place.job,
                    place.rank, settings));
  Message answer = awaitMessage(link);
  if (answer.topic == Topic::Verdict)
    throw InputError(std::format("the chief at {} turned this task away: {}", place.chief.text(),
                                 Verdict::takeFrom(answer).text));
  if (!isSame(answer.take<std::string>(), prove(place.token, "chief", challenges)))
    throw InputError(
        std::format("the chief at {} does not know this task's MLC_JOB_TOKEN", place.chief.text()));
  link.trust();
  return link;
}

} // namespace mlc::cluster
