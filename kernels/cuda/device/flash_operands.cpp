// All kernels but `makeBias` have a thread for each four numbers of the largest packed tensor.
#include "kernels/cuda/device/flash_operands.h"

#include "kernels/cuda/device/quads.h"

namespace mlc::cuda {
namespace {

/// -2^30. Being finite and a power of two, it leaves a tile of masked scores with an exact maximum.
constexpr Bfloat16 kMaskedBias = 0xCE80;

/// To the nearest, with ties to even.
MLC_INLINE uint64_t narrowQuad(Float4 quad) {
  uint64_t packed = 0;
#pragma unroll
  for (int element = 0; element < 4; ++element) {
    float number = quad[element];
    auto bits = __builtin_bit_cast(uint32_t, number);
    uint32_t rounded = __builtin_isnan(number) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    packed |= uint64_t{rounded} << 16 * element;
  }
  return packed;
}

MLC_INLINE Float4 widenQuad(uint64_t packed) {
  Float4 quad = {};
#pragma unroll
  for (int element = 0; element < 4; ++element)
    quad[element] = __builtin_bit_cast(float, static_cast<uint32_t>(packed >> 16 * element) << 16);
  return quad;
}

/// The thread's four numbers of one packed tensor.
class Place {
public:
  MLC_INLINE Place(const AttentionTensors &tensors, const FlashOperands &flash, Extent extent)
      : tensors(tensors), flash(flash) {
    row = threadInGrid();
    at = takeDigit(row, extent.depth / 4) * 4;
    head = takeDigit(row, extent.heads);
    step = takeDigit(row, extent.steps);
    exists = row < extent.rows;
    counts = flash.firstRow + row < *tensors.validRows;
  }

  /// For a place in the query.
  MLC_INLINE Place &unlessBlind() {
    if (exists && tensors.masks) {
      int64_t line =
          (flash.biasRows > 1 ? row : 0) * flash.biasHeads + (flash.biasHeads > 1 ? head : 0);
      counts &= flash.isBlind[line * flash.queries + step] == 0;
    }
    return *this;
  }

  MLC_INLINE void narrow(const Heads &from, Bfloat16 *to) const {
    if (exists)
      own(to) = counts ? narrowQuad(loadQuad(from.of(flash.firstRow + row, head), step, at)) : 0;
  }

  MLC_INLINE void widen(Bfloat16 *from, const Heads &to) const {
    if (exists)
      storeQuad(to.of(flash.firstRow + row, head), step, at, widenQuad(counts ? own(from) : 0));
  }

  // For a place in the output. The logarithm serves as the largest score, whose share is then 1.

  MLC_INLINE void saveStatistics() const {
    if (exists && at == 0 && step < tensors.queries)
      statistics() = {counts ? logSum() : 0, counts ? 1.0F : 0};
  }

  MLC_INLINE void restoreStatistics() const {
    if (exists && at == 0)
      logSum() = counts && step < tensors.queries ? statistics().largest : 0;
  }

private:
  MLC_INLINE static uint64_t &own(Bfloat16 *packed) {
    return reinterpret_cast<uint64_t *>(packed)[threadInGrid()];
  }
  MLC_INLINE Statistics &statistics() const {
    return tensors.statisticsOf(flash.firstRow + row, head)[step];
  }
  MLC_INLINE float &logSum() const {
    return flash.logSums[(row * flash.heads + head) * flash.queries + step];
  }

  const AttentionTensors &tensors;
  const FlashOperands &flash;
  uint32_t row;
  int step, head, at;
  bool exists;
  bool counts; ///< Else the numbers are 0.
};

MLC_INLINE void narrowInputs(const AttentionTensors &tensors, const FlashOperands &flash) {
  Place(tensors, flash, flash.ofQuery()).unlessBlind().narrow(tensors.in.query, flash.in.query);
  Place(tensors, flash, flash.ofKey()).narrow(tensors.in.key, flash.in.key);
  Place(tensors, flash, flash.ofValue()).narrow(tensors.in.value, flash.in.value);
}

} // namespace

/// A warp for each line of the bias. The keys of the padding are masked, and its queries are blind.
extern "C" __gpu_kernel void makeBias(AttentionTensors tensors, FlashOperands flash) {
  uint32_t line = threadInGrid() / 32, row = line;
  if (line >= flash.biasLines())
    return;
  int lane = static_cast<int>(threadInBlock() % 32), keys = static_cast<int>(tensors.keys);
  int query = takeDigit(row, flash.queries), head = takeDigit(row, flash.biasHeads);
  int end = query >= tensors.queries ? 0 : tensors.causal && query < keys ? query + 1 : keys;
  const uint8_t *mask = tensors.mask.of(flash.firstRow + row, head, query);
  auto allows = [&](int key) { return key < end && (mask[key] & 1) != 0; };

  bool sees = false;
  for (int key = lane; key < end; key += 32)
    sees |= allows(key);
  sees = __nvvm_vote_any_sync(~0U, sees);
  for (int key = lane; key < flash.keys; key += 32)
    flash.bias[line * flash.keys + key] = (sees ? allows(key) : key < keys) ? 0 : kMaskedBias;
  if (lane == 0)
    flash.isBlind[line] = !sees;
}

extern "C" __gpu_kernel void beginForward(AttentionTensors tensors, FlashOperands flash) {
  narrowInputs(tensors, flash);
}

extern "C" __gpu_kernel void endForward(AttentionTensors tensors, FlashOperands flash) {
  Place place(tensors, flash, flash.ofOutput());
  place.widen(flash.in.output, tensors.output);
  place.saveStatistics();
}

extern "C" __gpu_kernel void beginGradient(AttentionTensors tensors, FlashOperands flash) {
  narrowInputs(tensors, flash);
  Place place(tensors, flash, flash.ofOutput());
  place.narrow(tensors.output, flash.in.output);
  place.narrow(tensors.outputGrad, flash.grad.output);
  place.restoreStatistics();
}

extern "C" __gpu_kernel void endGradient(AttentionTensors tensors, FlashOperands flash) {
  Place(tensors, flash, flash.ofQuery()).unlessBlind().widen(flash.grad.query, tensors.grad.query);
  Place(tensors, flash, flash.ofKey()).widen(flash.grad.key, tensors.grad.key);
  Place(tensors, flash, flash.ofValue()).widen(flash.grad.value, tensors.grad.value);
}

} // namespace mlc::cuda
