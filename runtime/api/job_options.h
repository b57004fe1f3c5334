// From the C API's options to a job's own.
#pragma once

#include "runtime/api/mlc.h"
#include "runtime/hooks/by_products.h"
#include "runtime/training/jobs.h"

namespace mlc::api {

FitOptions toFitOptions(const mlc_fit_options &all);

/// The hooks that a job's options ask for. `fit` is null unless the job trains.
Hooks makeHooks(Session &session, const mlc_callbacks &callbacks, ByProducts &byProducts,
                const mlc_fit_options *fit = nullptr);

/// The callbacks and the user's hooks among them, as they were given. Call it after `makeHooks`,
/// which checks them.
std::string describeHooks(const mlc_callbacks &callbacks, const mlc_fit_options &fit);

} // namespace mlc::api
