#include "runtime/cluster/watch.h"

#include "runtime/cluster/sockets.h"
#include "runtime/support/differences.h"
#include "runtime/support/text.h"

#include <sys/eventfd.h>

#include <format>

namespace mlc::cluster {
namespace {

/// Of the timeout. A silent task is so named before any wait that it holds up gives out.
constexpr double kSilenceShare = 0.8;

std::string listDifferences(const Settings &chiefs, const Settings &theirs) {
  std::string list;
  for (const auto &[name, chiefValue, theirValue] : differencesBetween(chiefs, theirs))
    list += std::format("\n  {}: {}, but the chief's is {}", name, theirValue, chiefValue);
  return list;
}

} // namespace

Watch::Watch(const Place &place, const Settings &settings, double timeoutSeconds)
    : place(place), peers(place.size()), settings(settings), timeoutSeconds(timeoutSeconds),
      alarm(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  for (int rank = 0; rank < place.size(); ++rank)
    peers[rank].name = place.names[rank];
}

Watch::~Watch() {
  std::lock_guard lock(mutex);
  isClosing = true;
  wake();
}

void Watch::start() {
  if (place.rank == 0)
    callRoll();
  else
    peers[0].silence = {};
  thread = std::jthread([this] { run(); });
}

void Watch::wake() const { eventfd_write(alarm.get(), 1); }

void Watch::post(int rank, std::shared_ptr<const Message> message) {
  std::optional<Link> &link = peers[rank].link;
  if (!link)
    return;
  link->post(std::move(message));
  if (!link->isFlushed())
    wake();
}

void Watch::run() {
  using Clock = std::chrono::steady_clock;
  const std::chrono::milliseconds period(
      static_cast<int>(std::clamp(timeoutSeconds * 50, 1., 200.)));
  std::vector<pollfd> interests;
  Clock::time_point nextBeat = Clock::now();
  for (std::unique_lock lock(mutex); !isClosing;) {
    interests.assign({{alarm.get(), POLLIN}});
    for (const Peer &peer : peers)
      interests.push_back(peer.link ? peer.link->interest() : pollfd{-1});
    if (door)
      door->addInterests(interests);
    lock.unlock();
    poll(interests.data(), interests.size(), static_cast<int>(period.count()));
    lock.lock();

    if (eventfd_t ignored = 0; interests[0].revents)
      eventfd_read(alarm.get(), &ignored);
    bool beats = Clock::now() >= nextBeat;
    if (beats) {
      nextBeat = Clock::now() + period;
      peers[place.rank].isWaiting = hasWaited.exchange(false);
    }
    try {
      for (int rank = 0; rank < place.size(); ++rank)
        if (peers[rank].link && (beats || interests[1 + rank].revents))
          serve(rank, beats);
      for (Visitor &visitor : door ? door->serve(notes) : std::vector<Visitor>())
        seat(std::move(visitor));
      if (beats)
        evaluators.remove_if([](Link &link) {
          link.isFlushed() ? link.post(Message(Topic::Beat)) : link.flush();
          return link.read() || link.isClosed();
        });
    } catch (const std::exception &error) {
      conclude(Verdict::of(error), place.rank);
    }
    if (hasStarted || verdict)
      notes.clear(); // Nobody reads them any more.
    changed.notify_all();
  }
}

void Watch::serve(int rank, bool beats) {
  Peer &peer = peers[rank];
  if (beats && peer.link->isFlushed())
    peer.link->post(Message(Topic::Beat, peer.taken, peers[place.rank].isWaiting));
  peer.link->flush();
  while (std::optional<Message> message = peer.link->read())
    handle(rank, std::move(*message));
  if (peer.link->hasStirred())
    peer.silence = {};
  if (peer.link->isClosed())
    lose(rank, "has died, or its connection has broken");
  else if (peer.silence.seconds() > kSilenceShare * timeoutSeconds)
    lose(rank, std::format("gives no sign of life, so it is frozen or cut off (--timeout is {} s)",
                           timeoutSeconds));
  else if (verdict && place.rank != 0)
    peer.link.reset(); // The chief waits for this, to know that the verdict has come.
}

void Watch::handle(int rank, Message message) {
  switch (message.topic) {
  case Topic::Beat:
    peers[rank].handled = message.take<int64_t>();
    peers[rank].isWaiting = message.take<bool>();
    break;
  case Topic::Roll:
    missing = message.take<std::string>();
    hasStarted = missing.empty();
    break;
  case Topic::StopRequest: stopRequester = rank; break;
  case Topic::Complaint: {
    Verdict complaint = Verdict::takeFrom(message);
    bool isOverdue = message.take<bool>();
    if (isOverdue)
      complaint.text += blame();
    conclude(std::move(complaint), rank);
    break;
  }
  case Topic::Verdict: conclude(Verdict::takeFrom(message)); break;
  default: peers[rank].inbox.push_back(std::move(message));
  }
}

void Watch::lose(int rank, const std::string &how) {
  peers[rank].link.reset();
  if (place.rank == 0 && !hasStarted && !verdict)
    return callRoll(); // It may yet be started again.
  conclude({Verdict::Status::Failed, peers[rank].name + " " + how});
}

void Watch::seat(Visitor visitor) {
  if (visitor.rank < 0) {
    evaluators.push_back(std::move(visitor.link));
    return;
  }
  Peer &peer = peers[visitor.rank];
  std::string name = place.names[visitor.rank], refusal;
  if (!name.ends_with(')'))
    name += " (" + otherHostOf(visitor.link.socket) + ")";
  if (peer.link) {
    refusal = peer.name + " has joined already; each task needs its own index or rank";
  } else if (std::string list = listDifferences(settings, visitor.settings); !list.empty()) {
    refusal = mismatch = name + " does not run the chief's program and settings:" + list;
    mismatchedRank = visitor.rank;
  }
  if (!refusal.empty()) {
    notes.push_back("turned away a task: " + refusal);
    return visitor.link.post(Verdict{Verdict::Status::BadInput, refusal}.as(Topic::Verdict));
  }
  if (visitor.rank == mismatchedRank)
    mismatch.clear();
  peer = {.name = name, .link = std::move(visitor.link)};
  callRoll();
}

void Watch::callRoll() {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (int rank = 1; rank < place.size(); ++rank)
    if (!peers[rank].link)
      names.push_back(place.names[rank]);
  missing = listNames(std::span(names).first(std::min(names.size(), kMostNamed)));
  if (names.size() > kMostNamed)
    missing += std::format(" and {} more", names.size() - kMostNamed);
  hasStarted = names.empty();
  auto roll = std::make_shared<const Message>(Topic::Roll, missing);
  for (int rank = 1; rank < place.size(); ++rank)
    post(rank, roll);
}

std::string Watch::blame() const {
  if (awaited > 0)
    return "; the job is held up by " + peers[awaited].name;
  // GPUs queue their work, so even a sound task may be some orders behind.
  auto lagOf = [](const Peer &peer) {
    return std::pair(peer.sent - peer.handled, !peer.isWaiting);
  };
  auto worst = lagOf(*std::ranges::max_element(peers, {}, lagOf));
  std::vector<std::string> names;
  for (const Peer &peer : peers)
    if (lagOf(peer) == worst)
      names.push_back(peer.name);
  return names.size() == peers.size() ? "" : "; the job is held up by " + listNames(names);
}

void Watch::conclude(Verdict decided, int culprit) {
  if (verdict)
    return;
  Verdict told = decided;
  if (culprit >= 0 && decided.isFailure())
    told.text = peers[culprit].name + ": " + decided.text;
  verdict = culprit == place.rank ? decided : told;
  isOver = true;
  if (place.rank == 0) {
    door.reset(); // A task that hears the verdict may come back at once, for its next job.
    auto message = std::make_shared<const Message>(told.as(Topic::Verdict));
    for (int rank = 1; rank < place.size(); ++rank)
      post(rank, message);
    for (Link &link : evaluators)
      link.post(message);
    wake();
  }
  if (onFailure && verdict->isFailure())
    onFailure(verdict->toException());
  changed.notify_all();
}

} // namespace mlc::cluster
