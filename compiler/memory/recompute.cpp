#include "compiler/passes.h"

namespace mlc {

#define GEN_PASS_DEF_RECOMPUTE
#include "compiler/passes.h.inc"

namespace {

struct Recompute : impl::RecomputeBase<Recompute> {
  using RecomputeBase::RecomputeBase;

  void runOnOperation() override {}
};

} // namespace
} // namespace mlc
