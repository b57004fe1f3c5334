#pragma once

#include "tools/program/arguments.h"
#include "tools/program/console.h"

namespace mlc::program {

/// Gives the model the weights, preprocessing and learning rate that the flags ask for.
void setUpModel(mlc_model *model, const Arguments &arguments, Console &console);

} // namespace mlc::program
