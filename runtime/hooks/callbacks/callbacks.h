// Keras's callbacks, as hooks of a training job.
#pragma once

#include "runtime/training/hook.h"

#include <span>

namespace mlc::callbacks {

/// Each spec is Python or JSON for a callback, or for a list of them. Throws `InputError`; what
/// depends on the job is refused as a hook begins.
Hooks create(std::span<const std::string> specs);

} // namespace mlc::callbacks
