// How a connection becomes a task's. The chief speaks first, so a task says nothing to a server
// that is not one. Each side proves that it knows the job's token, which never travels.
#pragma once

#include "runtime/cluster/link.h"
#include "runtime/cluster/place.h"

#include <list>

namespace mlc::cluster {

/// What all tasks must have alike, by names that a user knows.
using Settings = std::map<std::string, std::string>;

/// `mlc train` meets once to count the devices, and its program then meets at the same address.
enum class Purpose : uint8_t { Count, Run };

/// A task of this job, which knows the token.
struct Visitor {
  Link link;
  int rank; ///< -1 for an evaluator.
  Settings settings;
};

/// The chief's side.
class Door {
public:
  /// Throws what `listenOn` does. `place` outlives the door.
  Door(const Place &place, Purpose purpose);

  void addInterests(std::vector<pollfd> &interests) const;
  /// Takes every handshake as far as it goes without waiting. Says in `notes` who was turned away.
  std::vector<Visitor> serve(std::vector<std::string> &notes);

  std::string host() const;

private:
  struct Caller {
    Link link;
    std::string challenge;
  };

  /// Throws why not.
  Visitor admit(Caller &caller, Message &hello) const;

  const Place &place;
  Purpose purpose;
  Descriptor listener;
  std::list<Caller> callers; ///< The oldest first.
};

/// Any other task's side: one attempt, of at most a few seconds. Throws `NotYet`, or `InputError`
/// if the task is turned away.
Link knock(const Place &place, Purpose purpose, const Settings &settings);

} // namespace mlc::cluster
