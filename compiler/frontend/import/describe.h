// What the runtime is told about a model, beyond what it needs to run the steps.
#pragma once

#include "compiler/frontend/read/description.h"
#include "runtime/abi/model.h"

namespace mlc::frontend {

/// Fills in `Model::layers`, and the owner of each weight.
void describeLayers(const ModelDescription &description, abi::Model &model);

/// The losses and the optimizer's settings, as `Model::settings` has them.
std::map<std::string, std::string> describeTraining(const ModelDescription &description);

} // namespace mlc::frontend
