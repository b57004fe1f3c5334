#pragma once

#include "runtime/api/mlc.h"
#include "runtime/api/tally.h"
#include "runtime/hooks/by_products.h"

namespace mlc::api {

/// A training job whose loop is the host's. It gives the hooks the calls that `fit` would.
class Loop {
public:
  Loop(Session &session, Tally &tally, const mlc_callbacks &callbacks, NoteSink note);
  Loop(const Loop &) = delete;
  /// Abandons the hooks that have begun and not ended.
  ~Loop();

  void begin();
  void trainStep(Batch &batch);
  void evalStep(Batch &batch);
  void endEpoch();
  void end();

  NamedBytes saveHooks();
  /// Whether a hook has asked to stop since the last call of this.
  bool takeStopRequest();

private:
  void enterTraining();
  void endValidation();
  template <typename Calls>
  void announce(Calls calls);

  Tally &tally;
  ByProducts byProducts;
  Runner runner;
  int64_t validationSteps = 0; ///< Since the last training step or end of an epoch.
  Progress::Clock::time_point epochStart = Progress::Clock::now(), validationStart;
};

} // namespace mlc::api
