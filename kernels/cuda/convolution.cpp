#include "kernels/cuda/convolution.h"

#include "kernels/cuda/cudnn_plan.h"
#include "kernels/cuda/planning.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace mlc::cuda {
namespace {

using abi::LibraryCall;

/// The unique ids of the tensors, which are their places in `LibraryCall::shapes`.
enum Tensor : uint8_t { kInput, kFilter, kOutput };

/// cuDNN's names for the parts of one of the three operations.
struct Pass {
  const char *name;
  cudnnBackendDescriptorType_t operation;
  Descriptor::Name alpha, beta, window;
  std::array<Descriptor::Name, 3> tensors;
  std::array<int64_t, 3> buffers; ///< Which tensor each of the call's buffers is.
};

constexpr Pass kForward = {"convolution",
                           CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                           {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
                           {kInput, kFilter, kOutput}};
constexpr Pass kInputGrad = {"input gradient of the convolution",
                             CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                             CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                             CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
                             CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                             {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
                             {kOutput, kFilter, kInput}};
constexpr Pass kFilterGrad = {"filter gradient of the convolution",
                              CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
                              {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
                              {kInput, kOutput, kFilter}};

const Pass &passOf(const LibraryCall &call) {
  if (call.kind == LibraryCall::Kind::Conv)
    return kForward;
  return call.kind == LibraryCall::Kind::ConvInputGrad ? kInputGrad : kFilterGrad;
}

Descriptor describeOperand(const LibraryCall &call, Tensor tensor) {
  // In memory, each is [batch or filters, spatial..., channels].
  abi::Shape lengths = call.shapes[tensor], strides;
  if (tensor == kFilter)
    std::ranges::rotate(lengths, lengths.end() - 1);
  int64_t count = abi::elementCount(lengths), stride = count;
  for (int64_t length : lengths)
    strides.push_back(stride /= length);
  // cuDNN names the channels second.
  for (abi::Shape *axes : {&lengths, &strides})
    std::rotate(axes->begin() + 1, axes->end() - 1, axes->end());

  return describeTensor(
             tensor, call.factorType == abi::DType::BF16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT,
             lengths, strides, abi::gpuAlignmentOf(count * abi::byteSize(call.factorType)))
      .finalize();
}

Descriptor describeWindow(const LibraryCall &call) {
  constexpr cudnnConvolutionMode_t kMode = CUDNN_CROSS_CORRELATION;
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &kMode)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, int64_t{std::ssize(call.windowStrides)})
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, call.windowStrides)
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, call.dilations)
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, call.padLow)
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, call.padHigh)
      .finalize();
}

Descriptor describeOperation(const LibraryCall &call) {
  const Pass &pass = passOf(call);
  Descriptor operation(pass.operation);
  operation.set(pass.alpha, 1.0F).set(pass.beta, 0.0F).set(pass.window, describeWindow(call));
  for (Tensor tensor : {kInput, kFilter, kOutput})
    operation.set(pass.tensors[tensor], describeOperand(call, tensor));
  return operation.finalize();
}

class Convolution : public abi::Library::Plan {
public:
  Convolution(const CudnnHandle &handle, const LibraryCall &call)
      : pass(passOf(call)),
        plan(CudnnPlan::choose(handle, std::array{describeOperation(call)},
                               call.allowsTf32 || call.factorType == abi::DType::BF16)) {}

  int64_t scratchBytes() const override { return plan.workspaceBytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    plan.run(pass.buffers, buffers, scratch, "run a convolution");
  }

private:
  const Pass &pass;
  CudnnPlan plan;
};

class ConvolutionLibrary : public abi::Library {
public:
  explicit ConvolutionLibrary(CUstream stream) : handle(stream) {}

  std::unique_ptr<Plan> plan(const LibraryCall &call) override {
    // cuDNN accepts the strides of Keras's layout, and then seems to ignore them.
    if (!call.filtersFirst || call.resultType != call.factorType)
      throw std::invalid_argument("a convolution on a GPU must have its filters first, and one "
                                  "type for its factors and its result");
    try {
      return std::make_unique<Convolution>(handle, withTwoAxesOrMore(call));
    } catch (const std::runtime_error &error) {
      throw std::runtime_error(
          "cuDNN cannot plan the " + precisionOf(call) + " " + passOf(call).name + " of " +
          formatShape(call.shapes[kInput]) + " with the kernel " +
          formatShape(call.shapes[kFilter]) + " (strides " + formatShape(call.windowStrides) +
          ", dilations " + formatShape(call.dilations) + ", padding " + formatShape(call.padLow) +
          " before and " + formatShape(call.padHigh) + " after): " + error.what());
    }
  }

private:
  CudnnHandle handle;
};

} // namespace

LibraryCall withTwoAxesOrMore(LibraryCall call) {
  if (call.windowStrides.size() > 1)
    return call;
  for (Tensor tensor : {kInput, kFilter, kOutput})
    call.shapes[tensor].insert(call.shapes[tensor].begin() + (tensor == kFilter ? 0 : 1), 1);
  call.windowStrides.insert(call.windowStrides.begin(), 1);
  call.dilations.insert(call.dilations.begin(), 1);
  call.padLow.insert(call.padLow.begin(), 0);
  call.padHigh.insert(call.padHigh.begin(), 0);
  return call;
}

std::unique_ptr<abi::Library> createConvolutionLibrary(CUstream stream) {
  return std::make_unique<ConvolutionLibrary>(stream);
}

} // namespace mlc::cuda
