#pragma once

namespace mlc::api {

/// The loader binds a name to the first file that defines it. So a host's own HDF5, say, would get
/// the calls that are meant for the runtime's, and crash. Throws if it has one of another version.
void checkHostLibraries();

} // namespace mlc::api
