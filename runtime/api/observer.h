#pragma once

#include "runtime/api/mlc.h"
#include "runtime/training/hook.h"

namespace mlc::api {

/// Sends a job's events to `callbacks.on_event`, and interrupts the job if that returns false.
std::unique_ptr<Hook> makeObserver(const mlc_callbacks &callbacks);

} // namespace mlc::api
