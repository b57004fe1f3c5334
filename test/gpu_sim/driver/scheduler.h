// Runs queued work in a seeded order, and finds the races in it whatever that order is.
#pragma once

#include "test/gpu_sim/driver/clock.h"
#include "test/gpu_sim/driver/exports.h"
#include "test/gpu_sim/driver/footprint.h"
#include "test/gpu_sim/driver/transfers.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace mlc::sim {

/// Makes the task of one eager call, or of one launch of a graph's node.
using Operation = std::function<Task(const Position &)>;

/// Releases a mutex for as long as it lives.
class Unlocked {
public:
  explicit Unlocked(std::mutex &mutex) : mutex(mutex) { mutex.unlock(); }
  ~Unlocked() { mutex.lock(); }

private:
  std::mutex &mutex;
};

/// Work runs on the threads that wait or poll for it, one task at a time on each device. Callers
/// hold the mutex, which is released while a task runs and while there is nothing to do.
class Scheduler {
public:
  Scheduler(std::mutex &mutex, const Heap &heap, Transfers &transfers);

  size_t addLane(int device, std::string name);
  /// Queues it behind `clock`, which must hold the lane's earlier work, and adds it to `clock`.
  void issue(size_t lane, Clock &clock, const Operation &operation);
  const Clock &issued() const { return issuedWork; }
  Clock issuedOn(int device) const;

  /// Runs work until `done` returns true. Fails if nothing moves for long.
  void runUntil(const char *function, const std::function<bool()> &done);
  /// Blocks as the driver may but need not, so the host cannot rely on it.
  void stall(const char *function, Clock work);
  void wait(const char *function, Clock work);
  /// Runs what it can without blocking, and says whether `work` is done.
  bool poll(Clock work);
  void runInBackground();

  /// Whether the program has been told that `work` is done. All host threads count as one, because
  /// what orders them cannot be seen.
  bool hostKnows(const Clock &work) const { return knownWork.covers(work); }

  uint64_t random();

private:
  struct Queued {
    Position position;
    Task task;
  };
  struct Finished {
    uint64_t tick;
    std::string name;
    Footprint footprint;
  };
  struct Lane {
    int device;
    std::string name;
    std::deque<Queued> queue;     ///< A task stays here while it runs.
    std::deque<Finished> history; ///< What later work may yet race with.

    std::string describe(const std::string &task) const;
  };

  /// Runs one task of `among`, if any can run.
  bool step(const Clock &among);
  void run(Lane &lane);
  void tellHost(const Clock &work);
  void checkRaces(const Lane &lane, const Finished &task, const Clock &after) const;
  std::string describeUnorderedWork(const Lane &lane) const;
  [[noreturn]] void reportDeadlock(const char *function) const;

  std::mutex &mutex;
  const Heap &heap;
  Transfers &transfers;
  std::condition_variable_any progressed;
  std::deque<Lane> lanes;
  Clock issuedWork, doneWork, knownWork;
  uint32_t busyDevices = 0;
  uint64_t tasksRun = 0, randomState;
  bool hasBackgroundThread = false;
};

} // namespace mlc::sim
