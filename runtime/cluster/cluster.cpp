#include "runtime/cluster/cluster.h"

#include "runtime/cluster/meeting.h"
#include "runtime/cluster/sockets.h"
#include "runtime/cluster/watch.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <format>

namespace mlc::cluster {

using namespace std::chrono_literals;
using Status = Verdict::Status;

static const Verdict kLeft{Status::Failed, "it has left the job"};

Verdict Verdict::of(const std::exception &error) {
  return {dynamic_cast<const InputError *>(&error) ? Status::BadInput : Status::Failed,
          error.what()};
}

std::exception_ptr Verdict::toException() const {
  if (status == Status::BadInput)
    return std::make_exception_ptr(InputError(text));
  return std::make_exception_ptr(std::runtime_error(text.empty() ? "the job is over" : text));
}

Cluster::Cluster(Place given, Terms agreed, const NoteSink &note)
    : place(std::move(given)), terms(std::move(agreed)),
      watch(std::make_unique<Watch>(place, terms.settings, terms.timeoutSeconds)) {
  meet(*watch, terms, note);
  std::lock_guard lock(watch->mutex);
  if (auto peer = std::ranges::find_if(watch->peers, [](auto &each) { return bool(each.link); });
      peer != watch->peers.end())
    interface = interfaceOf(peer->link->socket);
}

Cluster::~Cluster() { finish(kLeft); }

std::string Cluster::nameOf(int rank) const {
  std::lock_guard lock(watch->mutex);
  return watch->peers[rank].name;
}

void Cluster::send(int rank, Message message) {
  std::lock_guard lock(watch->mutex);
  ++watch->peers[rank].sent;
  watch->post(rank, std::make_shared<const Message>(std::move(message)));
}

void Cluster::sendToWorkers(Message message) {
  auto shared = std::make_shared<const Message>(std::move(message));
  std::lock_guard lock(watch->mutex);
  for (int rank = 1; rank < size(); ++rank) {
    ++watch->peers[rank].sent;
    watch->post(rank, shared);
  }
}

Message Cluster::receive(int rank, const std::function<void()> &whileWaiting) {
  Watch::Peer &peer = watch->peers[rank];
  // The chief alone runs hooks and saves, for as long as those take. The watch tells if it is gone.
  for (AwakeClock clock; !isChief() || clock.seconds() < terms.timeoutSeconds;) {
    if (whileWaiting)
      whileWaiting();
    std::unique_lock lock(watch->mutex);
    markWaiting();
    watch->awaited = rank;
    if (!watch->changed.wait_for(lock, 50ms, [&] { return watch->verdict || !peer.inbox.empty(); }))
      continue;
    watch->awaited = -1;
    // What was sent before a good end still counts.
    if (watch->verdict && (watch->verdict->isFailure() || peer.inbox.empty()))
      std::rethrow_exception(watch->verdict->toException());
    Message message = std::move(peer.inbox.front());
    peer.inbox.pop_front();
    ++peer.taken;
    return message;
  }
  std::string text = std::format("waited {} s for {}, which is alive but busy; if it needs that "
                                 "long, raise --timeout",
                                 terms.timeoutSeconds, nameOf(rank));
  std::rethrow_exception(finish({Status::Failed, text}).toException());
}

std::vector<std::string> Cluster::allGather(const std::string &own) {
  if (!isChief()) {
    send(0, Message(Topic::Data, own));
    return receive(0).take<std::vector<std::string>>();
  }
  std::vector<std::string> all{own};
  for (int rank = 1; rank < size(); ++rank)
    all.push_back(receive(rank).take<std::string>());
  sendToWorkers(Message(Topic::Data, all));
  return all;
}

void Cluster::requestStop() { send(0, Message(Topic::StopRequest)); }

std::optional<int> Cluster::takeStopRequest() {
  int rank = watch->stopRequester.exchange(-1);
  return rank < 0 ? std::nullopt : std::optional(rank);
}

void Cluster::throwIfOver() const {
  if (watch->isOver) // The verdict never changes after that.
    std::rethrow_exception(watch->verdict->toException());
}

void Cluster::markWaiting() { watch->hasWaited.store(true, std::memory_order_relaxed); }

void Cluster::onFailure(std::function<void(std::exception_ptr)> react) {
  std::lock_guard lock(watch->mutex);
  watch->onFailure = std::move(react);
  if (watch->onFailure && watch->verdict && watch->verdict->isFailure())
    watch->onFailure(watch->verdict->toException());
}

Verdict Cluster::finish(const Verdict &own, Cause cause) {
  if (isChief() && !own.isFailure() && !watch->isOver && terms.purpose == Purpose::Run) {
    sendToWorkers(Message(Topic::Finish));
    try {
      for (int rank = 1; rank < size(); ++rank)
        receive(rank);
    } catch (const std::runtime_error &) {
      // It is the verdict.
    }
  }

  std::unique_lock lock(watch->mutex);
  auto isOver = [&] { return watch->verdict.has_value(); };
  if (cause == Cause::Peer)
    watch->changed.wait_for(lock, 500ms, isOver);
  if (isChief()) {
    watch->conclude({own.status, own.text + (cause == Cause::Overdue ? watch->blame() : "")}, 0);
    watch->changed.wait_for(lock, 1s, [&] {
      return std::ranges::none_of(watch->peers, [](auto &peer) { return bool(peer.link); });
    });
  } else if (!isOver() && (own.isFailure() || terms.purpose == Purpose::Run)) {
    Message complaint = (own.isFailure() ? own : kLeft).as(Topic::Complaint);
    complaint.put(cause == Cause::Overdue);
    watch->post(0, std::make_shared<const Message>(std::move(complaint)));
  }
  // If the chief gives no verdict, it has fallen silent, and the watch gives one.
  watch->changed.wait(lock, isOver);
  return *watch->verdict;
}

} // namespace mlc::cluster
