#include "compiler/passes.h"

namespace mlc {

#define GEN_PASS_DEF_RECOMPUTEMASKS
#include "compiler/passes.h.inc"

namespace {

struct RecomputeMasks : impl::RecomputeMasksBase<RecomputeMasks> {
  void runOnOperation() override {}
};

} // namespace
} // namespace mlc
