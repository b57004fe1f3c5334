#include "kernels/cuda/library.h"

#include "kernels/cuda/attention.h"
#include "kernels/cuda/convolution.h"
#include "kernels/cuda/filter_grad.h"
#include "kernels/cuda/flash/attention.h"
#include "kernels/cuda/matmul.h"
#include "kernels/cuda/recurrence.h"
#include "kernels/cuda/rows.h"

namespace mlc::cuda {
namespace {

/// Starts each family of routines on its first call, so that a program opens only what it uses.
class CudaLibrary : public abi::Library {
public:
  explicit CudaLibrary(CUstream stream) : stream(stream) {}

  std::unique_ptr<Plan> plan(const abi::LibraryCall &call) override {
    if (call.isOnRows())
      return started(rows, createRowLibrary).plan(call);
    if (call.attends())
      return planAttention(call);
    if (call.kind == abi::LibraryCall::Kind::Matmul)
      return started(matmuls, createMatmulLibrary).plan(call);
    if (call.recurs())
      return started(recurrences, [](CUstream on) { return createRecurrenceLibrary(on); })
          .plan(call);
    if (isLongFilterGrad(call))
      return started(filterGrads, [](CUstream on) { return createFilterGradLibrary(on); })
          .plan(call);
    return started(convolutions, createConvolutionLibrary).plan(call);
  }

private:
  using Family = std::unique_ptr<abi::Library>;

  std::unique_ptr<Plan> planAttention(const abi::LibraryCall &call) {
    if (call.factorType == abi::DType::BF16) {
      auto create = [](CUstream on) { return createFlashAttentionLibrary(on); };
      if (std::unique_ptr<Plan> plan = started(flashAttentions, create).plan(call))
        return plan;
    }
    return started(attentions, createAttentionLibrary).plan(call);
  }

  abi::Library &started(Family &family, Family (*create)(CUstream)) {
    if (!family)
      family = create(stream);
    return *family;
  }

  CUstream stream;
  Family attentions, flashAttentions, rows, recurrences, matmuls, filterGrads, convolutions;
};

} // namespace
} // namespace mlc::cuda

mlc::abi::Library *mlc_create_cuda_library(void *stream) {
  return new mlc::cuda::CudaLibrary(static_cast<CUstream>(stream));
}
