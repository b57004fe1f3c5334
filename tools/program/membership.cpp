#include "tools/program/membership.h"

#include "tools/program/calls.h"
#include "tools/program/interruption.h"

namespace mlc::program {

Membership::Membership(const mlc_model_image *image, const Arguments &arguments, Console &console)
    : canResume(arguments.canResume()) {
  if (arguments.runsAlone)
    return;
  Texts settings(arguments.sharedSettings);
  mlc_cluster_options options = MLC_CLUSTER_OPTIONS_INIT;
  options.timeout_seconds = arguments.model.timeout_seconds;
  options.settings = settings;
  options.context = &console;
  options.on_note = Console::noteTo;
  mlc_cluster *joined = nullptr;
  check(mlc_cluster_join(image, &options, &joined));
  handle.reset(joined);
  // To the others, a task that a signal had ended at once would be a dead one.
  if (joined)
    deferInterruptions();
}

void Membership::run(const std::function<void()> &work) const {
  if (!handle)
    return work();
  Failure own(MLC_OK, "");
  try {
    work();
  } catch (const Failure &failure) {
    own = failure;
  } catch (const std::exception &error) {
    own = Failure(MLC_FAILED, error.what());
  }
  // All take a stop to mean that the job can be resumed.
  if (own.status == MLC_STOPPED && role() == MLC_CHIEF && !canResume)
    own.status = MLC_FAILED;
  if (mlc_status status = mlc_cluster_finish(cluster(), own.status, own.what()); status != MLC_OK)
    throw Failure(status, mlc_error_message(), /*chiefCanResume=*/status == MLC_STOPPED);
}

} // namespace mlc::program
