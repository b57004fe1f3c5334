#pragma once

#include "tools/mlc/page/plan.h"

namespace mlc::page {

/// The whole HTML file: the page of `web/`, with `plan` in it as JSON.
std::string render(const Plan &plan);

} // namespace mlc::page
