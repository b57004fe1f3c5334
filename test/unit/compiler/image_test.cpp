// What image models do between their dense convolutions, in the combinations that fuse.
#include "test/unit/compiler/harness/checks.h"

namespace mlc::harness {
namespace {

using namespace nn;
constexpr int64_t B = kBatch;

Tensor batchNorm(Graph &g, Tensor x) {
  auto [average, variance] = moments(x, otherAxes(x.rank(), x.rank() - 1));
  Tensor scale = rsqrt(variance + 1e-3) * g.input({x.dim(-1)}, 1, 5);
  return normalize(x, average, scale, g.input({x.dim(-1)}), x.rank() - 1);
}

Tensor relu6(Tensor x) { return minimum(relu(x), 6); }

/// A convolution that a library computes.
Tensor mixChannels(Graph &g, Tensor x, int64_t filters) {
  return conv(x, g.input({1, 1, x.dim(-1), filters}), {{1, 1}, {0, 0}, {0, 0}}, {1, 1});
}

std::vector<Case> depthwiseCases() {
  std::vector<Case> cases;
  auto add = [&](const char *name, const Shape &input, const Shape &filter, const Window &window,
                 const Axes &dilations) {
    cases.push_back({name, [=](Graph &g) -> Tensors {
                       Tensor x = g.input(input);
                       return {conv(x, g.input(filter), window, dilations)};
                     }});
  };
  add("dilated", {B, 7, 9, 11}, {3, 2, 1, 11}, {{1, 1}, {2, 1}, {2, 3}}, {2, 3});
  add("strided_and_dilated", {B, 23, 9}, {4, 1, 9}, {{3}, {5}, {1}}, {2});
  add("strides_above_the_window", {B, 8, 9, 4}, {1, 2, 1, 4}, {{3, 4}, {0, 1}, {0, 0}}, {1, 1});
  add("padding_above_the_window", {B, 1, 2, 5}, {2, 2, 1, 5}, {{1, 2}, {3, 2}, {2, 5}}, {1, 1});
  add("in_3d", {B, 3, 4, 5, 3}, {2, 1, 3, 1, 3}, {{1, 2, 2}, {1, 0, 1}, {0, 0, 1}}, {1, 1, 1});
  add("several_kernels_of_taps", {B, 5, 4, 8}, {5, 5, 1, 8}, {{1, 1}, {2, 2}, {2, 2}}, {1, 1});
  add("too_many_taps", {B, 60, 3}, {50, 1, 3}, {{1}, {0}, {0}}, {1});
  add("one_channel_to_one", {B, 6, 21, 1}, {2, 3, 1, 1}, {{1, 1}, {0, 1}, {1, 1}}, {1, 1});
  cases.push_back({"transposed_to_one_channel", [](Graph &g) -> Tensors {
                     Tensor x = g.input({B, 3, 4, 9});
                     return {convTranspose(x, g.input({3, 3, 1, 9}), {B, 6, 8, 1},
                                           {{2, 2}, {0, 0}, {1, 1}}, {1, 1})};
                   }});
  return cases;
}

/// The middle of one of MobileNetV2's blocks.
Case bottleneck(const char *name, const Shape &shape, int64_t stride, Batch batch) {
  return {name,
          [=](Graph &g) -> Tensors {
            Tensor x = relu6(batchNorm(g, g.input(shape)));
            x = pad(x, {0, 2 - stride, 2 - stride, 0}, {0, 1, 1, 0});
            x = conv(x, g.input({3, 3, 1, shape.back()}), {{stride, stride}, {0, 0}, {0, 0}},
                     {1, 1});
            return {batchNorm(g, x)};
          },
          batch};
}

std::vector<Case> blockCases() {
  return {
      bottleneck("bottleneck_of_3x3x960", {B, 3, 3, 960}, 1, {4, 3}),
      bottleneck("bottleneck_of_12x12x192", {B, 12, 12, 192}, 2, {2, 1}),
      bottleneck("bottleneck_of_11x7x91", {B, 11, 7, 91}, 1, {5, 2}),
      {"first_layer_and_pooling",
       [](Graph &g) -> Tensors {
         Tensor x = toFloat(g.integers({B, 28, 28, 1}, 0, 255)) / 255;
         x = conv(x, g.input({3, 3, 1, 32}), {{1, 1}, {0, 0}, {0, 0}}, {1, 1});
         return {maxPool(relu(x + g.input({32})), {2, 2}, {{2, 2}, {0, 0}, {0, 0}})};
       },
       {3, 1}},
      {"activation_under_overlapping_windows",
       [](Graph &g) -> Tensors {
         return {maxPool(relu(g.input({B, 7, 6, 9}, -3, 1)), {3, 3}, {{2, 2}, {1, 1}, {1, 1}}),
                 maxPool(relu(g.input({B, 19, 3}, -3, 1)), {11}, {{1}, {2}, {0}})};
       }},
      {"normalization_between_library_calls",
       [](Graph &g) -> Tensors {
         Tensor x = batchNorm(g, mixChannels(g, g.input({B, 9, 7, 2}), 43));
         return {mixChannels(g, relu6(x), 3)};
       }},
      {"sums_of_wide_rows",
       [](Graph &g) -> Tensors {
         Tensor x = g.input({B, 37, 4099}, 1, 2);
         return {sum(x, {0, 1}), min(x, {0, 1}), sum(square(x), {1})};
       },
       {2, 1},
       false},
      {"parts_without_a_valid_row",
       [](Graph &g) -> Tensors {
         Tensor x = g.input({B, 25, 33, 12}, -2, -1);
         return {moments(x, {0, 1, 2}).variance, max(x, {0, 1, 2})};
       },
       {},
       false},
  };
}

MLC_CASES(Depthwise, depthwiseCases());
MLC_CASES(ImageBlocks, blockCases());

} // namespace
} // namespace mlc::harness
