#pragma once

#include "runtime/cluster/awake_clock.h"
#include "runtime/cluster/handshake.h"
#include "runtime/cluster/verdict.h"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace mlc::cluster {

/// A task's connections, and the thread that serves them whatever the task is doing: it moves
/// messages, gives signs of life, and ends the job when a peer gives none. The chief has a link to
/// each worker, and a worker only to the chief.
///
/// `Cluster` is its other half, and holds `mutex` for all but the atomics.
class Watch {
public:
  struct Peer {
    std::string name;
    std::optional<Link> link;
    std::deque<Message> inbox;
    AwakeClock silence;
    /// Counts of messages: those sent to it, those of them that it has got round to, and those of
    /// its own that this task has.
    int64_t sent = 0, handled = 0, taken = 0;
    bool isWaiting = false; ///< For other tasks, as of its last beat.
  };

  /// `place` and `settings` outlive it.
  Watch(const Place &place, const Settings &settings, double timeoutSeconds);
  ~Watch();

  /// Comes once the chief has its door, or a worker its link.
  void start();
  void post(int rank, std::shared_ptr<const Message> message);

  /// The first verdict stands. The chief's goes to all, and names `culprit`'s failure as its own.
  void conclude(Verdict decided, int culprit = -1);
  /// Names the tasks that the others are waiting for, if the chief can tell.
  std::string blame() const;

  const Place &place;
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Door> door;
  std::vector<Peer> peers; ///< By rank.
  int awaited = -1;        ///< The rank whose message the task is waiting for.

  // Of the meeting.
  bool hasStarted = false;
  std::string missing;
  std::string mismatch; ///< Why a task of this job was turned away, whose seat is still empty.
  std::vector<std::string> notes;

  std::optional<Verdict> verdict;
  std::atomic<bool> isOver = false;
  std::atomic<bool> hasWaited = false; ///< Since the last beat.
  std::atomic<int> stopRequester = -1;
  std::function<void(std::exception_ptr)> onFailure;

private:
  void run();
  void serve(int rank, bool beats);
  void handle(int rank, Message message);
  void lose(int rank, const std::string &how);
  void seat(Visitor visitor);
  void callRoll();
  void wake() const;

  const Settings &settings;
  const double timeoutSeconds;
  std::list<Link> evaluators;
  int mismatchedRank = -1;
  bool isClosing = false;
  Descriptor alarm; ///< Ends the thread's `poll`.
  std::jthread thread;
};

} // namespace mlc::cluster
