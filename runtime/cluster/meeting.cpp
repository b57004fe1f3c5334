#include "runtime/cluster/meeting.h"

#include "runtime/cluster/sockets.h"
#include "runtime/cluster/watch.h"
#include "runtime/support/error.h"

#include <format>

namespace mlc::cluster {
namespace {

using Clock = std::chrono::steady_clock;

/// A task with other settings may be left over from an earlier job. The right one gets this long.
constexpr double kSecondsAfterMismatch = 5;

class Meeting {
public:
  Meeting(Watch &watch, const Terms &terms, const NoteSink &note)
      : watch(watch), place(watch.place), terms(terms), note(note) {}

  void openDoor() {
    retry("cannot listen on " + Address{place.listenHost, place.chief.port}.text(),
          [&] { watch.door.emplace(place, terms.purpose); });
  }

  void reachChief() {
    retry("cannot reach the chief, " + place.names[0],
          [&] { watch.peers[0].link = knock(place, terms.purpose, terms.settings); });
  }

  void awaitAll() {
    std::unique_lock lock(watch.mutex);
    double mismatchedSince = 0;
    while (!watch.hasStarted && !watch.verdict) {
      watch.changed.wait_for(lock, std::chrono::milliseconds(50));
      if (watch.hasStarted)
        break;
      double now = seconds();
      if (watch.mismatch.empty())
        mismatchedSince = now;
      if (now > terms.timeoutSeconds || now > mismatchedSince + kSecondsAfterMismatch)
        watch.conclude(giveUp());
      std::vector<std::string> notes = std::exchange(watch.notes, {});
      if (!watch.missing.empty() && isReminderDue())
        notes.push_back("waiting for " + watch.missing);
      lock.unlock();
      std::ranges::for_each(notes, note);
      lock.lock();
    }
    if (!watch.hasStarted)
      std::rethrow_exception(watch.verdict->toException());
  }

private:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

  bool isReminderDue() {
    if (seconds() < nextReminder)
      return false;
    nextReminder += 30;
    return true;
  }

  template <typename Attempt>
  void retry(const std::string &trouble, Attempt attempt) {
    for (;;) {
      try {
        return attempt();
      } catch (const NotYet &why) {
        if (seconds() > terms.timeoutSeconds || place.size() == 1)
          throw std::runtime_error(std::format("{}: {}; gave up after {:.0f} s (see --timeout)",
                                               trouble, why.what(), seconds()));
        if (isReminderDue())
          note(std::format("{}: {}; trying again", trouble, why.what()));
      }
      // Quickly at first, since a launcher starts all tasks at once.
      std::this_thread::sleep_for(
          std::chrono::duration<double>(0.01 + std::min(seconds() / 10, .5)));
    }
  }

  Verdict giveUp() const {
    if (!watch.mismatch.empty())
      return {Verdict::Status::BadInput, watch.mismatch};
    std::string text =
        std::format("gave up after {} s (see --timeout), with these still missing: {}",
                    terms.timeoutSeconds, watch.missing);
    // Debian's /etc/hosts does this to a host's own name.
    if (std::string host = watch.door ? watch.door->host() : "";
        host.starts_with("127.") && host != place.listenHost && place.listenHost != "localhost")
      text += std::format("\nnote: on the chief, '{}' means {}, which no other host can reach; set "
                          "MLC_LISTEN to the chief's real address",
                          place.listenHost, host);
    return {Verdict::Status::Failed, text};
  }

  Watch &watch;
  const Place &place;
  const Terms &terms;
  const NoteSink &note;
  Clock::time_point start = Clock::now();
  double nextReminder = 3;
};

} // namespace

void meet(Watch &watch, const Terms &terms, const NoteSink &note) {
  Meeting meeting(watch, terms, note);
  try {
    watch.place.rank == 0 ? meeting.openDoor() : meeting.reachChief();
  } catch (const std::runtime_error &error) {
    if (watch.place.size() > 1)
      throw;
    note(std::string("no evaluator can join: ") + error.what());
  }
  watch.start();
  meeting.awaitAll();
}

} // namespace mlc::cluster
