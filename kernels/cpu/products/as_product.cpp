// Every call as a product. A convolution's filter is the matrix [window, filters] as it stands.
#include "kernels/cpu/products/plans.h"
#include "kernels/cpu/products/product.h"
#include "kernels/cpu/products/winograd.h"
#include "kernels/cpu/team.h"

#include <algorithm>

MLC_SIMD_BEGIN

using abi::LibraryCall;

namespace {

Product::Strides byRows(int64_t columns) { return {0, columns, 1}; }
Product::Strides byColumns(int64_t rows) { return {0, 1, rows}; }

/// The gradient of the patches, and from that the input's. No product is spent on the zeros that
/// a stride or padding would put into the output's gradient.
class InputGradientPlan : public Plan {
public:
  /// `product` is for the whole output, which is taken in bands that stay in cache: a few images,
  /// or else a few planes, lines or pixels of one.
  InputGradientPlan(const LibraryCall &call, Product product)
      : patches(call), whole(patches.wholeOutput(call.shapes[0][0])), pixels(product.rows),
        filters(product.depth), slicePixels(pixels / whole[0].end) {
    constexpr int64_t kMostPatchFloats = 1 << 20;
    int64_t mostPixels = std::max<int64_t>(kMostPatchFloats / product.columns, 1);
    while (slicePixels > mostPixels)
      slicePixels /= whole[++cutAxis].end;
    int64_t slices = whole[cutAxis].end;
    bandSlices = divideUp(slices, divideUp(slices, mostPixels / slicePixels));
    patchBytes = abi::aligned(bandSlices * slicePixels * product.columns * int64_t{sizeof(float)});
    product.rows = bandSlices * slicePixels;
    multiply = planProduct(product);
    product.rows = ((slices - 1) % bandSlices + 1) * slicePixels;
    multiplyLast = planProduct(product);
  }

  int64_t scratchBytes() const override {
    return patchBytes + std::max(multiply->scratchBytes(), multiplyLast->scratchBytes());
  }

  void run(void *const *buffers, std::byte *scratch) override {
    for (int64_t pixel = 0; pixel < pixels;) {
      Patches::Box band = bandFrom(pixel);
      bool isLast = band[cutAxis].end == whole[cutAxis].end;
      void *inner[] = {static_cast<float *>(buffers[0]) + pixel * filters, buffers[1], scratch};
      (isLast ? multiplyLast : multiply)->run(inner, scratch + patchBytes);
      patches.sumInto(static_cast<float *>(buffers[2]), band, reinterpret_cast<float *>(scratch));
      pixel += band[cutAxis].size() * slicePixels;
    }
  }

private:
  Patches::Box bandFrom(int64_t pixel) const {
    Patches::Box band = whole;
    int64_t rest = pixel / slicePixels;
    for (int axis = cutAxis; axis >= 0; rest /= whole[axis--].end) {
      int64_t begin = rest % whole[axis].end;
      band[axis] = {begin, std::min(begin + (axis == cutAxis ? bandSlices : 1), whole[axis].end)};
    }
    return band;
  }

  Patches patches;
  Patches::Box whole;
  int cutAxis = 0; ///< A *slice* is one step along it.
  int64_t pixels, filters, slicePixels, bandSlices, patchBytes;
  std::unique_ptr<Plan> multiply, multiplyLast; ///< The last band along the axis may be shorter.
};

/// With a stride of one, the input's gradient is a convolution too: of the output's, with the
/// filter mirrored and its channels and filters exchanged.
class MirroredPlan : public Plan {
public:
  explicit MirroredPlan(const LibraryCall &call)
      : channels(call.shapes[0].back()), filters(call.shapes[2].back()),
        taps(abi::elementCount(call.shapes[1]) / channels / filters) {
    LibraryCall forward = call;
    forward.kind = LibraryCall::Kind::Conv;
    std::swap(forward.shapes[0], forward.shapes[2]);
    std::swap(forward.shapes[1].end()[-2], forward.shapes[1].back());
    for (size_t axis = 0; axis < call.padLow.size(); ++axis) {
      int64_t reach = (call.shapes[1][axis] - 1) * call.dilations[axis];
      forward.padLow[axis] = reach - call.padLow[axis];
      forward.padHigh[axis] = reach - call.padHigh[axis];
    }
    convolve = planProductOrConvolution(forward);
  }

  int64_t scratchBytes() const override { return filterBytes() + convolve->scratchBytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    constexpr int64_t kSide = 8;
    int64_t groups = divideUp(filters, kSide);
    forEachTask(taps * groups, [&](int64_t task, int64_t) {
      int64_t tap = task / groups, size = channels * filters;
      const float *from = static_cast<const float *>(buffers[1]) + (taps - 1 - tap) * size;
      float *to = reinterpret_cast<float *>(scratch) + tap * size;
      Share own(task % groups, groups, filters, kSide);
      for (int64_t channel = 0; channel < channels; ++channel)
        for (int64_t filter = own.begin; filter < own.end; ++filter)
          to[filter * channels + channel] = from[channel * filters + filter];
    });
    void *inner[] = {buffers[0], scratch, buffers[2]};
    convolve->run(inner, scratch + filterBytes());
  }

private:
  int64_t filterBytes() const {
    return abi::aligned(taps * channels * filters * int64_t{sizeof(float)});
  }

  int64_t channels, filters, taps;
  std::unique_ptr<Plan> convolve;
};

bool allAre(const abi::Shape &numbers, int64_t value) {
  return std::ranges::count(numbers, value) == std::ssize(numbers);
}

/// Whether the input is its own matrix of patches.
bool isPointwise(const LibraryCall &call) {
  return allAre({call.shapes[1].begin(), call.shapes[1].end() - 2}, 1) &&
         allAre(call.windowStrides, 1) && allAre(call.padLow, 0) && allAre(call.padHigh, 0);
}

std::unique_ptr<Plan> planConvolution(const LibraryCall &call) {
  int64_t filters = call.shapes[1].back(), window = abi::elementCount(call.shapes[1]) / filters;
  int64_t pixels = abi::elementCount(call.shapes[2]) / filters;
  std::optional<Patches> patches;
  if (!isPointwise(call))
    patches.emplace(call);

  if (call.kind == LibraryCall::Kind::Conv)
    return planProduct({1, pixels, filters, window, byRows(window), byRows(filters),
                        byRows(filters), call.epilogue, patches});
  if (call.kind == LibraryCall::Kind::ConvFilterGrad)
    return planProduct({1, window, filters, pixels, byColumns(window), byRows(filters),
                        byRows(filters), call.epilogue, patches, true});
  Product product{1, pixels, window, filters, byRows(filters), byColumns(filters), byRows(window)};
  if (!patches)
    return planProduct(product);
  constexpr int64_t kFewestColumns = 16;
  if (allAre(call.windowStrides, 1) && call.shapes[0].back() >= kFewestColumns)
    return std::make_unique<MirroredPlan>(call);
  return std::make_unique<InputGradientPlan>(call, product);
}

} // namespace

std::unique_ptr<Plan> planProductOrConvolution(const LibraryCall &call) {
  if (call.kind != LibraryCall::Kind::Matmul)
    return suitsWinograd(call) ? planWinograd(call) : planConvolution(call);
  auto strides = [&](int index) {
    return Product::Strides{call.strides[index][0], call.strides[index][1], call.strides[index][2]};
  };
  const abi::Shape &result = call.shapes[2];
  return planProduct({result[0], result[1], result[2], call.shapes[0][2], strides(0), strides(1),
                      strides(2), call.epilogue});
}

MLC_SIMD_END
