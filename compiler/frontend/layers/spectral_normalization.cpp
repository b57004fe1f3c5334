// Before each training step, the wrapped layer's kernel is divided by its largest singular value.
// That is Keras on TensorFlow and PyTorch; on JAX, `fit` loses the division after each step.
#include "compiler/frontend/layers/layers.h"
#include "compiler/frontend/training/common.h"
#include "dialects/nn/ops.h"

namespace mlc::frontend {
namespace {

llvm::StringRef kernelName(const LayerCall &call, const LayerCall &inner) {
  for (llvm::StringRef name : {"kernel", "embeddings"})
    if (inner.knownWeight(name))
      return name;
  call.settings.fail("needs a layer with a kernel or embeddings, but wraps a " +
                     inner.settings.className());
}

/// Keras saves the kernel a second time, as the wrapper's first weight, and then overwrites it with
/// the layer's on loading. That copy is kept for the file's sake alone.
void declareWeights(LayerCall &call, Tensor kernel) {
  call.weight({.name = "kernel_copy",
               .shape = kernel.shape(),
               .defaultInitializer = "Zeros",
               .trainable = false});
  call.weight({.name = "vector_u",
               .shape = {1, kernel.dim(-1)},
               .defaultInitializer = "TruncatedNormal",
               .trainable = false});
}

/// Power iteration, which goes on from the last step's vector.
void normalizeKernel(LayerCall &call, LayerCall &inner, int64_t iterations) {
  llvm::StringRef name = kernelName(call, inner);
  Tensor kernel = inner.knownWeight(name), start = call.knownWeight("vector_u");
  if (!kernel.value().getDefiningOp<nn::ReadOp>())
    call.settings.fail("is called more than once, which mlc does not support for this class");
  int64_t columns = kernel.dim(-1), rows = nn::elementCount(kernel.shape()) / columns;
  Tensor matrix = nn::reshape(kernel, {rows, columns});

  auto iterate = [&](const Tensors &carries, const Tensors &) -> nn::ScanResult {
    Tensor v = toUnitLength(nn::einsum("oc,rc->or", carries.front(), matrix), {1});
    Tensor image = nn::matmul(v, matrix), u = toUnitLength(image, {1});
    return {{u, nn::sum(image * u, {0, 1})}, {}};
  };
  Tensors found = nn::scan(call.builder(), iterations, {start, nn::fill(call.builder(), {}, 1)}, {},
                           false, iterate)
                      .carries;
  Tensor isZero = nn::equal(nn::max(nn::abs(matrix), {0, 1}), 0);
  call.update("vector_u", nn::select(isZero, start, found[0]));
  inner.update(name, kernel / nn::select(isZero, 1, found[1]));
}

LayerValues spectralNormalization(LayerCall &call) {
  int64_t iterations = call.settings.count("power_iterations", 1);
  LayerCall inner = call.sublayer(call.settings.child("layer", ""), "layer", {call.inputValue()});
  // Prediction is built first, so training finds the weights declared.
  if (call.isTraining())
    normalizeKernel(call, inner, iterations);
  LayerValues outputs = runLayer(inner);
  declareWeights(call, inner.knownWeight(kernelName(call, inner)));
  return outputs;
}

} // namespace

LayerFamily spectralNormalizationLayers() {
  return {{"SpectralNormalization", spectralNormalization}};
}

} // namespace mlc::frontend
