#include "test/gpu_sim/cudnn/descriptors.h"
#include "test/gpu_sim/driver/exports.h"

#include <cmath>

namespace mlc::sim::cudnn {
namespace {

using Step = Fusion::Step;
using Function = decltype(Step::function);

Function pointwiseFunction(int64_t mode) {
  switch (mode) {
  case CUDNN_POINTWISE_ADD: return [](float x, float b, float) { return x + b; };
  case CUDNN_POINTWISE_SUB: return [](float x, float b, float) { return x - b; };
  case CUDNN_POINTWISE_MUL: return [](float x, float b, float) { return x * b; };
  case CUDNN_POINTWISE_DIV: return [](float x, float b, float) { return x / b; };
  case CUDNN_POINTWISE_MAX: return [](float x, float b, float) { return std::fmax(x, b); };
  case CUDNN_POINTWISE_EXP: return [](float x, float, float) { return std::exp(x); };
  case CUDNN_POINTWISE_LOG: return [](float x, float, float) { return std::log(x); };
  case CUDNN_POINTWISE_CMP_GE: return [](float x, float b, float) -> float { return x >= b; };
  case CUDNN_POINTWISE_BINARY_SELECT: return [](float x, float b, float t) { return t ? x : b; };
  default: fail("cuDNN: pointwise mode " + std::to_string(mode) + " is not simulated");
  }
}

class Reader {
public:
  void add(const Descriptor &operation) {
    switch (operation.type) {
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
      if (operation.parts.size() != 4)
        fail("cuDNN: a matmul's overrides of its sizes are not simulated");
      addStep(Step::Kind::Matmul, operation,
              {CUDNN_ATTR_OPERATION_MATMUL_ADESC, CUDNN_ATTR_OPERATION_MATMUL_BDESC},
              CUDNN_ATTR_OPERATION_MATMUL_CDESC);
      return;
    case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
      addStep(Step::Kind::Reshape, operation, {CUDNN_ATTR_OPERATION_RESHAPE_XDESC},
              CUDNN_ATTR_OPERATION_RESHAPE_YDESC);
      return;
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR: return addPointwise(operation);
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR: return addReduction(operation);
    default: fail("cuDNN: a convolution is simulated only as a graph's one operation");
    }
  }

  Fusion fusion;

private:
  void addPointwise(const Descriptor &operation) {
    if (!operation.scalars.empty())
      fail("cuDNN: a pointwise operation's alphas are not simulated");
    Step &step =
        addStep(Step::Kind::Pointwise, operation,
                {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                 CUDNN_ATTR_OPERATION_POINTWISE_TDESC},
                CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
    const Descriptor &settings = operation.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    const int64_t mode = settings.required(CUDNN_ATTR_POINTWISE_MODE)[0];
    if (mode == CUDNN_POINTWISE_GEN_INDEX) {
      step.kind = Step::Kind::Index;
      step.axis = settings.required(CUDNN_ATTR_POINTWISE_AXIS)[0];
    } else {
      step.function = pointwiseFunction(mode);
    }
  }

  void addReduction(const Descriptor &operation) {
    Step &step = addStep(Step::Kind::Reduction, operation, {CUDNN_ATTR_OPERATION_REDUCTION_XDESC},
                         CUDNN_ATTR_OPERATION_REDUCTION_YDESC);
    const int64_t mode = operation.part(CUDNN_ATTR_OPERATION_REDUCTION_DESC)
                             .required(CUDNN_ATTR_REDUCTION_OPERATOR)[0];
    const bool sums = mode == CUDNN_REDUCE_TENSOR_ADD;
    if (!sums && mode != CUDNN_REDUCE_TENSOR_MAX)
      fail("cuDNN: reduction " + std::to_string(mode) + " is not simulated");
    step.function = pointwiseFunction(sums ? CUDNN_POINTWISE_ADD : CUDNN_POINTWISE_MAX);
    step.identity = sums ? 0 : -INFINITY;
  }

  /// Operands that the operation lacks are left out.
  Step &addStep(Step::Kind kind, const Descriptor &operation,
                std::initializer_list<Descriptor::Name> operands, Descriptor::Name result) {
    Step step{kind};
    for (Descriptor::Name name : operands) {
      if (!operation.parts.contains(name))
        continue;
      const Tensor tensor = readTensor(operation.part(name));
      if (fusion.tensors.emplace(tensor.uid, tensor).second && tensor.kind == Tensor::Kind::Virtual)
        fail("cuDNN: virtual tensor " + std::to_string(tensor.uid) +
             " is read but not yet written");
      step.operands.push_back(tensor.uid);
    }
    const Tensor tensor = readTensor(operation.part(result));
    if (!fusion.tensors.emplace(tensor.uid, tensor).second)
      fail("cuDNN: tensor " + std::to_string(tensor.uid) + " is written after an earlier use");
    step.result = tensor.uid;
    return fusion.steps.emplace_back(std::move(step));
  }
};

} // namespace

std::shared_ptr<const Fusion> readFusion(const Descriptor &graph) {
  Reader reader;
  for (const auto &operation : graph.parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS))
    reader.add(*operation);
  return std::make_shared<Fusion>(std::move(reader.fusion));
}

} // namespace mlc::sim::cudnn
