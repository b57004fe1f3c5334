#pragma once

#include "runtime/cluster/handshake.h"
#include "runtime/cluster/verdict.h"
#include "runtime/support/note.h"

namespace mlc::cluster {

class Watch;

inline constexpr double kDefaultTimeoutSeconds = 300;

/// What a task brings to the meeting.
struct Terms {
  Purpose purpose = Purpose::Run;
  Settings settings;
  double timeoutSeconds = kDefaultTimeoutSeconds;
};

/// The chief and the workers of a job, as one of them sees them. It carries orders, answers and the
/// verdict between the chief and each worker; collectives have transports of their own.
///
/// Once the job is over, every wait throws its verdict. The chief waits no longer than the timeout,
/// and a worker for as long as the chief gives signs of life.
class Cluster {
public:
  /// Returns once all have met. Throws `InputError` if they differ in their settings.
  Cluster(Place place, Terms terms, const NoteSink &note);
  /// Fails the job, unless it is over.
  ~Cluster();

  int rank() const { return place.rank; }
  int size() const { return place.size(); }
  bool isChief() const { return rank() == 0; }
  std::string nameOf(int rank) const;
  double timeoutSeconds() const { return terms.timeoutSeconds; }
  /// The one over which this task reaches the others, such as "eth0".
  const std::string &networkInterface() const { return interface; }

  /// Neither waits. Messages to one task arrive in order.
  void send(int rank, Message message);
  void sendToWorkers(Message message);
  /// `whileWaiting` is called several times a second.
  Message receive(int rank, const std::function<void()> &whileWaiting = {});
  /// Every task calls it, and gets all the texts by rank.
  std::vector<std::string> allGather(const std::string &own);

  /// Asks the chief to interrupt the job.
  void requestStop();
  /// The rank that has asked, once.
  std::optional<int> takeStopRequest();

  // These two are cheap enough for a loop that spins, on any thread.
  void throwIfOver() const;
  /// Shows that this task is waiting for others, and so is not the one that holds the job up.
  void markWaiting();

  /// `react` is called, on any thread, when the job fails. It must not use the cluster.
  void onFailure(std::function<void(std::exception_ptr)> react);

  enum class Cause : uint8_t {
    Own,
    Peer,    ///< It may be the echo of another task's death, which then is what counts.
    Overdue, ///< The task has waited too long for others, whom the chief will name.
  };
  /// Ends the job, and returns how it has ended: as `own` says, unless a task has failed before.
  /// Only the chief can end it well, and first lets the workers' devices finish.
  Verdict finish(const Verdict &own, Cause cause = Cause::Own);

private:
  const Place place;
  const Terms terms;
  std::string interface;
  std::unique_ptr<Watch> watch;
};

} // namespace mlc::cluster
