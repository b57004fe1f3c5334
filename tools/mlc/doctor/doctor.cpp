#include "tools/mlc/doctor/doctor.h"

#include "runtime/support/error.h"

namespace mlc::cli {

void doctor() { throw InputError("mlc doctor is not supported yet"); }

} // namespace mlc::cli
