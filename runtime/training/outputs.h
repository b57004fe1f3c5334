#pragma once

#include "runtime/data/dataset.h"
#include "runtime/training/hook.h"

namespace mlc {

/// Throws `InputError` if a hook's file would replace one of `datasets`, which may be null, another
/// hook's file, or the job's own `output`.
void checkOutputs(const Hooks &hooks, std::initializer_list<const data::Dataset *> datasets,
                  const std::filesystem::path &output = {});

} // namespace mlc
