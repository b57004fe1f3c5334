#include "compiler/passes.h"

namespace mlc {

#define GEN_PASS_DEF_POOLMASKS
#include "compiler/passes.h.inc"

namespace {

struct PoolMasks : impl::PoolMasksBase<PoolMasks> {
  void runOnOperation() override {}
};

} // namespace
} // namespace mlc
