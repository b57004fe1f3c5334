#pragma once

#include "compiler/cost.h"
#include "compiler/frontend/frontend.h"
#include "compiler/options.h"
#include "tools/mlc/page/plan.h"

namespace mlc::page {

/// The module of `imported` must have been planned for `target`, at this `cost`.
Plan extractPlan(const frontend::ImportedModel &imported, const TargetOptions &target,
                 const Cost &cost);

} // namespace mlc::page
