#include "test/gpu_sim/cudnn/descriptors.h"
#include "test/gpu_sim/driver/exports.h"

#include <algorithm>

namespace mlc::sim::cudnn {
namespace {

struct Names {
  cudnnBackendDescriptorType_t type;
  Convolution::Role output;
  Descriptor::Name convolution, alpha, beta;
  std::array<Descriptor::Name, 3> tensors;
};

#define NAME(suffix) CUDNN_ATTR_OPERATION_CONVOLUTION_##suffix
constexpr Names kOperations[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     Convolution::Y,
     NAME(FORWARD_CONV_DESC),
     NAME(FORWARD_ALPHA),
     NAME(FORWARD_BETA),
     {NAME(FORWARD_X), NAME(FORWARD_W), NAME(FORWARD_Y)}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     Convolution::X,
     NAME(BWD_DATA_CONV_DESC),
     NAME(BWD_DATA_ALPHA),
     NAME(BWD_DATA_BETA),
     {NAME(BWD_DATA_DX), NAME(BWD_DATA_W), NAME(BWD_DATA_DY)}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     Convolution::W,
     NAME(BWD_FILTER_CONV_DESC),
     NAME(BWD_FILTER_ALPHA),
     NAME(BWD_FILTER_BETA),
     {NAME(BWD_FILTER_X), NAME(BWD_FILTER_DW), NAME(BWD_FILTER_DY)}},
};
#undef NAME

bool isPacked(const std::vector<Axis> &axes) {
  int64_t stride = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); stride *= axis++->size)
    if (axis->size > 1 && axis->stride != stride)
      return false;
  return true;
}

/// What the real cuDNN accepts, but would not compute as described.
void check(const Convolution &convolution) {
  const auto &[x, w, y] = convolution.tensors;
  std::vector<Axis> channelsLast = w.array.axes;
  std::rotate(channelsLast.begin() + 1, channelsLast.begin() + 2, channelsLast.end());
  if (!isPacked(w.array.axes) && !isPacked(channelsLast))
    fail("cuDNN: the filter's strides are neither packed KRSC nor packed KCRS. The real library "
         "accepts them, but plans as if they were KRSC");
  if (w.array.axes[0].size % (x.array.axes[1].size / w.array.axes[1].size))
    fail("cuDNN: the groups do not divide the filters");
  if (std::ranges::count(convolution.tensors, Tensor::Kind::Stored, &Tensor::kind) != 3)
    fail("cuDNN: a convolution is simulated only with all its tensors in memory");
  if (x.uid == w.uid || x.uid == y.uid || w.uid == y.uid)
    fail("cuDNN: two tensors of a convolution have one uid");
}

} // namespace

std::shared_ptr<const Convolution> readConvolution(const Descriptor &operation) {
  const Names *names = std::ranges::find(kOperations, operation.type, &Names::type);
  if (names == std::end(kOperations))
    return nullptr;
  auto convolution = std::make_shared<Convolution>();
  convolution->output = names->output;
  for (size_t i = 0; i < names->tensors.size(); ++i)
    convolution->tensors[i] = readTensor(operation.part(names->tensors[i]));
  if (!operation.scalars.contains(names->alpha) || !operation.scalars.contains(names->beta))
    fail("cuDNN: a convolution's alpha and beta are required, but were not set");
  convolution->alpha = static_cast<float>(operation.scalars.at(names->alpha));
  convolution->beta = static_cast<float>(operation.scalars.at(names->beta));

  const Descriptor &settings = operation.part(names->convolution);
  if (settings.required(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)[0] != CUDNN_DATA_FLOAT)
    fail("cuDNN: only convolutions that compute in float are simulated");
  convolution->flipsFilter =
      settings.required(CUDNN_ATTR_CONVOLUTION_CONV_MODE)[0] == CUDNN_CONVOLUTION;
  // The padding after each axis is implied by the size of y, which the real cuDNN has checked.
  for (int64_t i = 0; i < settings.required(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS)[0]; ++i)
    convolution->spatial.push_back({settings.required(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)[i],
                                    settings.required(CUDNN_ATTR_CONVOLUTION_DILATIONS)[i],
                                    settings.required(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)[i]});
  check(*convolution);
  return convolution;
}

} // namespace mlc::sim::cudnn
