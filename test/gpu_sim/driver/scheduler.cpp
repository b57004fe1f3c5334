#include "test/gpu_sim/driver/scheduler.h"

#include "test/gpu_sim/driver/settings.h"
#include "test/gpu_sim/driver/text.h"

#include <thread>
#include <utility>

namespace mlc::sim {

using namespace std::chrono_literals;

Scheduler::Scheduler(std::mutex &mutex, const Heap &heap, Transfers &transfers)
    : mutex(mutex), heap(heap), transfers(transfers), randomState(settings().seed) {}

uint64_t Scheduler::random() { // SplitMix64
  uint64_t bits = randomState += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::string Scheduler::Lane::describe(const std::string &task) const {
  return concat(task, " in ", name, " of GPU ", device);
}

size_t Scheduler::addLane(int device, std::string name) {
  lanes.push_back({device, std::move(name)});
  return lanes.size() - 1;
}

void Scheduler::issue(size_t lane, Clock &clock, const Operation &operation) {
  clock.include(knownWork);
  Position position{lane, issuedWork[lane] + 1, clock};
  Task task = operation(position);
  issuedWork.include(lane, position.tick);
  clock.include(lane, position.tick);
  lanes[lane].queue.push_back({std::move(position), std::move(task)});
}

Clock Scheduler::issuedOn(int device) const {
  Clock work;
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    if (lanes[lane].device == device)
      work.include(lane, issuedWork[lane]);
  return work;
}

bool Scheduler::step(const Clock &among) {
  std::vector<Lane *> runnable;
  for (Lane &lane : lanes) {
    if (lane.queue.empty() || (busyDevices >> lane.device & 1))
      continue;
    const auto &[position, task] = lane.queue.front();
    if (position.isIn(among) && doneWork.covers(position.after) && (!task.ready || task.ready()))
      runnable.push_back(&lane);
  }
  if (runnable.empty())
    return false;
  run(*runnable[random() % runnable.size()]);
  return true;
}

void Scheduler::run(Lane &lane) {
  const auto &[position, task] = lane.queue.front();
  Finished finished{position.tick, task.name};
  busyDevices |= 1u << lane.device;
  try {
    Unlocked unlocked(mutex);
    TrackedMemory memory([&](uint64_t address, size_t bytes) {
      std::lock_guard lock(mutex);
      return heap.find(address, bytes, lane.device);
    });
    task.run(memory);
    finished.footprint = memory.finish();
  } catch (const std::exception &fault) {
    fail(concat(lane.describe(task.name), ": ", fault.what(), describeUnorderedWork(lane)));
  }
  busyDevices &= ~(1u << lane.device);
  checkRaces(lane, finished, position.after);
  doneWork.include(position.lane, position.tick);
  lane.history.push_back(std::move(finished));
  lane.queue.pop_front();
  ++tasksRun;
  progressed.notify_all();
}

void Scheduler::checkRaces(const Lane &lane, const Finished &task, const Clock &after) const {
  for (size_t index = 0; index < lanes.size(); ++index) {
    const Lane &other = lanes[index];
    if (other.device != lane.device)
      continue;
    for (auto it = other.history.rbegin(); it != other.history.rend() && it->tick > after[index];
         ++it) {
      if (auto range = findConflict(it->footprint, task.footprint))
        fail(concat("race: ", other.describe(it->name), " and ", lane.describe(task.name),
                    " both use ", range->end - range->begin, " bytes at ", hex(range->begin),
                    ", at least one writes them, and no event or synchronization orders the two"));
    }
  }
}

/// A reader that overtakes its writer finds uninitialized memory before the race can be seen.
std::string Scheduler::describeUnorderedWork(const Lane &lane) const {
  std::string notes;
  for (const Lane &other : lanes)
    if (&other != &lane && other.device == lane.device && !other.queue.empty() &&
        !lane.queue.front().position.isIn(other.queue.front().position.after))
      notes += concat("\nnote: it may race with ", other.describe(other.queue.front().task.name));
  return notes;
}

void Scheduler::reportDeadlock(const char *function) const {
  std::string message = concat("deadlock: ", function, " is waiting, and nothing has moved for ",
                               settings().deadlockSeconds, " s");
  for (const Lane &lane : lanes)
    if (!lane.queue.empty() && doneWork.covers(lane.queue.front().position.after))
      message += concat("\nnote: ", lane.describe(lane.queue.front().task.name), " is stuck");
  fail(message);
}

void Scheduler::runUntil(const char *function, const std::function<bool()> &done) {
  using Time = std::chrono::steady_clock;
  Time::time_point lastMove;
  for (std::optional<uint64_t> seen; !done();) {
    if (step(issuedWork))
      continue;
    if (std::exchange(seen, tasksRun) != tasksRun || busyDevices)
      lastMove = Time::now();
    else if (Time::now() - lastMove > settings().deadlockSeconds * 1s)
      reportDeadlock(function);
    // Nothing announces that a task's own condition has come true.
    progressed.wait_for(mutex, 1ms);
  }
}

void Scheduler::stall(const char *function, Clock work) {
  runUntil(function, [&] { return doneWork.covers(work); });
}

void Scheduler::wait(const char *function, Clock work) {
  stall(function, work);
  poll(std::move(work));
}

bool Scheduler::poll(Clock work) {
  // All else runs too, so that a race is found before the host can use its result.
  for (Clock queued = issuedWork; step(queued);) {
  }
  if (!doneWork.covers(work))
    return false;
  tellHost(work);
  return true;
}

void Scheduler::tellHost(const Clock &work) {
  knownWork.include(work);
  transfers.finish(knownWork);
  transfers.spoilTargets();
  for (size_t index = 0; index < lanes.size(); ++index) {
    std::deque<Finished> &history = lanes[index].history;
    if (history.empty())
      continue;
    uint64_t precedesAll = knownWork[index];
    for (const Lane &lane : lanes)
      if (!lane.queue.empty())
        precedesAll = std::min(precedesAll, lane.queue.front().position.after[index]);
    while (!history.empty() && history.front().tick <= precedesAll)
      history.pop_front();
  }
}

void Scheduler::runInBackground() {
  if (std::exchange(hasBackgroundThread, true))
    return;
  std::thread([this] {
    for (uint64_t seen = 0;; std::this_thread::sleep_for(20ms)) {
      std::lock_guard lock(mutex);
      if (std::exchange(seen, tasksRun) == tasksRun)
        while (step(issuedWork)) {
        }
    }
  }).detach();
}

} // namespace mlc::sim
