#include "kernels/cuda/flash/fusion.h"

#include <utility>

namespace mlc::cuda {
namespace {

constexpr bool kTrue = true;

Descriptor describe(int64_t id, cudnnDataType_t type, const Fusion::Layout &layout) {
  constexpr int64_t kAlignment = 16;
  return describeTensor(id, type, layout.lengths, layout.strides, kAlignment);
}

Descriptor describePointwise(cudnnPointwiseMode_t mode) {
  return Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, 1, &mode)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC,
           mode == CUDNN_POINTWISE_CMP_GE ? CUDNN_DATA_BOOLEAN : CUDNN_DATA_FLOAT);
}

} // namespace

Fusion::Layout Fusion::Layout::packed(const Axes &lengths) {
  return {lengths, {lengths[1] * lengths[2] * lengths[3], lengths[2] * lengths[3], lengths[3], 1}};
}

Fusion::Layout Fusion::Layout::transposed() const {
  Layout result = *this;
  std::swap(result.lengths[2], result.lengths[3]);
  std::swap(result.strides[2], result.strides[3]);
  return result;
}

Fusion::Tensor Fusion::stored(int64_t id, cudnnDataType_t type, const Layout &layout) {
  boundIds.push_back(id);
  return {layout, describe(id, type, layout).finalize()};
}

Fusion::Tensor Fusion::scalar(int64_t id) {
  boundIds.push_back(id);
  Layout layout = Layout::packed({1, 1, 1, 1});
  return {layout, describe(id, CUDNN_DATA_FLOAT, layout)
                      .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, 1, &kTrue)
                      .finalize()};
}

Fusion::Tensor Fusion::temporary(const Axes &lengths, cudnnDataType_t type) {
  return temporary(Layout::packed(lengths), type);
}

Fusion::Tensor Fusion::temporary(const Layout &layout, cudnnDataType_t type) {
  return {layout, describe(nextId++, type, layout)
                      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, 1, &kTrue)
                      .finalize()};
}

Fusion::Tensor Fusion::matmul(const Tensor &left, const Tensor &right, const Tensor &result) {
  Descriptor settings(CUDNN_BACKEND_MATMUL_DESCRIPTOR);
  settings.set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_DATA_FLOAT).finalize();
  operations.emplace_back(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_MATMUL_DESC, settings)
      .set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, left.descriptor)
      .set(CUDNN_ATTR_OPERATION_MATMUL_BDESC, right.descriptor)
      .set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, result.descriptor)
      .finalize();
  return result;
}

Fusion::Tensor Fusion::reduce(cudnnReduceTensorOp_t operation, const Tensor &x,
                              const Tensor &result) {
  Descriptor settings(CUDNN_BACKEND_REDUCTION_DESCRIPTOR);
  settings.set(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, 1, &operation)
      .set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_DATA_FLOAT)
      .finalize();
  operations.emplace_back(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_REDUCTION_DESC, settings)
      .set(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, x.descriptor)
      .set(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, result.descriptor)
      .finalize();
  return result;
}

Fusion::Tensor Fusion::apply(cudnnPointwiseMode_t mode, std::initializer_list<Tensor> operands,
                             const Tensor &result) {
  return addPointwise(describePointwise(mode), operands, result);
}

Fusion::Tensor Fusion::apply(cudnnPointwiseMode_t mode, std::initializer_list<Tensor> operands,
                             cudnnDataType_t type) {
  return apply(mode, operands, temporary(operands.begin()->layout.lengths, type));
}

Fusion::Tensor Fusion::indexAlong(const Tensor &x, int64_t axis) {
  return addPointwise(
      describePointwise(CUDNN_POINTWISE_GEN_INDEX).set(CUDNN_ATTR_POINTWISE_AXIS, axis), {x},
      temporary(x.layout.lengths, CUDNN_DATA_INT32));
}

Fusion::Tensor Fusion::transpose(const Tensor &x, cudnnDataType_t type) {
  Tensor result = temporary(x.layout.transposed(), type);
  operations.emplace_back(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, x.descriptor)
      .set(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, result.descriptor)
      .finalize();
  return result;
}

Fusion::Tensor Fusion::addPointwise(Descriptor settings, std::initializer_list<Tensor> operands,
                                    const Tensor &result) {
  constexpr Descriptor::Name kOperands[] = {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                                            CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                            CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  Descriptor &operation = operations.emplace_back(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  for (const Descriptor::Name *name = kOperands; const Tensor &operand : operands)
    operation.set(*name++, operand.descriptor);
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, settings.finalize())
      .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result.descriptor)
      .finalize();
  return result;
}

} // namespace mlc::cuda
