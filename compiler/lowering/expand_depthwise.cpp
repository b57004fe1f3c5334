#include "compiler/passes.h"

namespace mlc {

#define GEN_PASS_DEF_EXPANDDEPTHWISE
#include "compiler/passes.h.inc"

namespace {

struct ExpandDepthwise : impl::ExpandDepthwiseBase<ExpandDepthwise> {
  void runOnOperation() override {}
};

} // namespace
} // namespace mlc
