#pragma once

namespace mlc::cli {

/// Prints what this installation finds on this machine, and what is missing.
void doctor();

} // namespace mlc::cli
