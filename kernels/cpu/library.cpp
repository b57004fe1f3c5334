#include "kernels/cpu/library.h"

#include "kernels/cpu/attention/plans.h"
#include "kernels/cpu/builds.h"
#include "kernels/cpu/products/plans.h"
#include "kernels/cpu/recurrence.h"
#include "kernels/cpu/rows.h"

#include <stdexcept>

namespace mlc::cpu {
namespace {

class CpuLibrary : public abi::Library {
public:
  std::unique_ptr<Plan> plan(const abi::LibraryCall &call) override {
    using enum abi::LibraryCall::Kind;
    switch (call.kind) {
    case Matmul:
    case Conv:
    case ConvInputGrad:
    case ConvFilterGrad: return MLC_BUILD_FOR(call, planProductOrConvolution)(call);
    case Attention: return MLC_BUILD_FOR(call, planAttention)(call);
    case AttentionGrad: return MLC_BUILD_FOR(call, planAttentionGrad)(call);
    case MergeRows:
    case PutRows: return planRows(call);
    case Recur:
    case RecurGrad: return MLC_BUILD_FOR(call, planRecurrence)(call);
    default: throw std::logic_error("the CPU's library has no such routine");
    }
  }
};

} // namespace
} // namespace mlc::cpu

mlc::abi::Library *mlc_create_cpu_library(void *queue) { return new mlc::cpu::CpuLibrary(); }
