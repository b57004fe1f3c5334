#include "compiler/passes.h"

namespace mlc {

#define GEN_PASS_DEF_SHORTENLIFETIMES
#include "compiler/passes.h.inc"

namespace {

struct ShortenLifetimes : impl::ShortenLifetimesBase<ShortenLifetimes> {
  using ShortenLifetimesBase::ShortenLifetimesBase;

  void runOnOperation() override {}
};

} // namespace
} // namespace mlc
