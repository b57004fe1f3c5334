// What Keras's callbacks have in common.
#pragma once

#include "runtime/hooks/callbacks/arguments.h"
#include "runtime/support/error.h"
#include "runtime/training/hook.h"

#include <cstring>
#include <memory>

namespace mlc::callbacks {

/// What a callback needs to know of those that run before it.
struct Lineup {
  bool logsRate = false; ///< ReduceLROnPlateau adds `kRateLog` to an epoch's logs.
};

class Callback : public Hook {
protected:
  Callback(const Arguments &arguments, const Lineup &lineup)
      : className(arguments.className()), hasRateLog(lineup.logsRate) {}

  /// With what earlier callbacks have added.
  std::vector<std::string> epochLogNames(Job &job) const;

  /// Notes "Epoch 3: ...".
  static void report(Job &job, std::string_view text);

  /// The layout of every state: this version, a struct of 8-byte fields, and then anything.
  static constexpr char kStateVersion = 1;

  template <typename Fields>
  static std::string pack(const Fields &fields) {
    return kStateVersion + std::string(reinterpret_cast<const char *>(&fields), sizeof fields);
  }

  /// Returns what follows the fields.
  template <typename Fields>
  std::string_view unpack(std::string_view state, Fields &fields) const {
    state = withoutVersion(state, sizeof fields);
    std::memcpy(&fields, state.data(), sizeof fields);
    return state.substr(sizeof fields);
  }

  std::string_view withoutVersion(std::string_view state, size_t leastBytes = 0) const;

  const std::string className;

private:
  const bool hasRateLog;
};

std::unique_ptr<Callback> makeCsvLogger(Arguments &, Lineup &);
std::unique_ptr<Callback> makeEarlyStopping(Arguments &, Lineup &);
std::unique_ptr<Callback> makeModelCheckpoint(Arguments &, Lineup &);
std::unique_ptr<Callback> makeReduceLrOnPlateau(Arguments &, Lineup &);
std::unique_ptr<Callback> makeTerminateOnNan(Arguments &, Lineup &);

} // namespace mlc::callbacks
