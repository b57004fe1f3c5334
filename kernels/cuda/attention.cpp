#include "kernels/cuda/attention.h"

#include "kernels/cuda/device/attention.h"
#include "runtime/device/cuda/module.h"

#include <algorithm>
#include <map>

namespace mlc::cuda {
namespace {

/// The kernels for heads of up to `depth`.
struct Build {
  int64_t depth;
  const char *forward, *gradient;
};

// clang-format off
constexpr Build kBuilds[] = {
    {32,
#include "kernels/cuda/device/attention_32.ptx.inc"
     ,
#include "kernels/cuda/device/attention_grad_32.ptx.inc"
    },
    {64,
#include "kernels/cuda/device/attention_64.ptx.inc"
     ,
#include "kernels/cuda/device/attention_grad_64.ptx.inc"
    },
    {128,
#include "kernels/cuda/device/attention_128.ptx.inc"
     ,
#include "kernels/cuda/device/attention_grad_128.ptx.inc"
    },
};
// clang-format on

bool isGradient(const abi::LibraryCall &call) {
  return call.kind == abi::LibraryCall::Kind::AttentionGrad;
}

class Attention : public abi::Library::Plan {
public:
  Attention(Kernel kernel, CUstream stream, abi::LibraryCall call)
      : kernel(kernel), stream(stream), call(std::move(call)) {}

  int64_t scratchBytes() const override { return 0; }

  void run(void *const *buffers, std::byte *) override {
    int64_t blocks =
        queryTilesOf(call.attention) + (isGradient(call) ? keyTilesOf(call.attention) : 0);
    kernel(stream, blocks, AttentionTensors(call.attention, isGradient(call), buffers));
  }

private:
  Kernel kernel;
  CUstream stream;
  abi::LibraryCall call;
};

class AttentionLibrary : public abi::Library {
public:
  explicit AttentionLibrary(CUstream stream) : stream(stream) {}

  std::unique_ptr<Plan> plan(const abi::LibraryCall &call) override {
    int64_t depth = std::max(call.attention.depth, call.attention.valueDepth);
    const Build *build = std::ranges::lower_bound(kBuilds, depth, {}, &Build::depth);
    if (build == std::end(kBuilds))
      throw std::invalid_argument("no attention kernel takes heads of " + std::to_string(depth));
    const char *ptx = isGradient(call) ? build->gradient : build->forward;
    const Module &module = modules.try_emplace(ptx, ptx).first->second;
    return std::make_unique<Attention>(module.kernel(isGradient(call) ? "differentiate" : "attend"),
                                       stream, call);
  }

private:
  CUstream stream;
  std::map<const char *, Module> modules; ///< By their PTX.
};

} // namespace

std::unique_ptr<abi::Library> createAttentionLibrary(CUstream stream) {
  return std::make_unique<AttentionLibrary>(stream);
}

} // namespace mlc::cuda
