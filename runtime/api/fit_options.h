#pragma once

#include "runtime/api/mlc.h"
#include "runtime/training/jobs.h"

namespace mlc::api {

FitOptions toFitOptions(const mlc_fit_options &all);

} // namespace mlc::api
