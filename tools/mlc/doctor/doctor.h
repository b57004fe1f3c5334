#pragma once

namespace mlc::cli {

/// Prints what this installation finds on this machine, and what is missing. Then throws if the
/// installation itself is broken.
void doctor();

} // namespace mlc::cli
