#include "compiler/codegen/gpu/threads.h"

#include "runtime/abi/types.h"

#include <bit>
#include <numeric>

using namespace mlir;

namespace mlc {

using linalg::GenericOp;

/// In f32: the widest load, the least that memory delivers, and a cache line.
static constexpr int64_t kMaxLanes = 4, kSector = 8, kLine = 32;
/// A costlier body is bound by arithmetic, and more lanes would only take more registers.
static constexpr int64_t kMaxVectorCost = 128;
static constexpr int64_t kMaxTermsOfThread = 32, kMaxTermsAtOnce = 8;
/// The terms that a thread has under way may cost this much together.
static constexpr int64_t kMaxCostAtOnce = 192;
/// With several terms under way in each, these keep the memory of the largest GPUs busy.
static constexpr int64_t kFewestThreads = 1 << 16;

int64_t Counter::total() const {
  int64_t product = 1;
  for (const Digit &digit : digits)
    product *= digit.count;
  return product;
}

int64_t ThreadLayout::itemsInBlock() const { return abi::kGpuBlockThreads / team; }

/// For each loop, the elements of all tensors that it walks through without gaps.
static SmallVector<int64_t> contiguousTraffic(GenericOp op, ArrayRef<Loop> loops) {
  SmallVector<Value> tensors(op->getOperands());
  op.walk([&](tensor::ExtractOp extract) { tensors.push_back(extract.getTensor()); });
  return llvm::map_to_vector(loops, [&](const Loop &loop) {
    // The places of a window find each other's elements in cache.
    DenseSet<Value> counted;
    int64_t elements = 0;
    for (auto [stride, tensor] : llvm::zip_equal(accessStrides(op, loop), tensors))
      if ((stride == 1 || stride == -1) && counted.insert(tensor).second)
        elements += cast<ShapedType>(tensor.getType()).getNumElements();
    return elements;
  });
}

/// Of equals, the last.
static size_t positionOfLargest(ArrayRef<int64_t> values) {
  return values.rend() - std::max_element(values.rbegin(), values.rend()) - 1;
}

static void countLoops(ThreadLayout &layout) {
  auto add = [&](size_t index, int64_t step) {
    const Loop &loop = layout.loops[index];
    (loop.reduces ? layout.terms : layout.items)
        .digits.push_back({index, loop.extent / step, step});
  };
  add(layout.vectorLoop, layout.lanes);
  for (size_t index : llvm::reverse(llvm::seq(layout.loops.size())))
    if (index != layout.vectorLoop)
      add(index, 1);
}

/// In a transpose, a warp follows the vector loop for one sector only, and then the loop along
/// which the other side is contiguous. So neither side wastes any of the sectors that it touches.
static void tileTranspose(ThreadLayout &layout, SmallVector<int64_t> traffic) {
  int64_t alongVectors = std::exchange(traffic[layout.vectorLoop], 0);
  size_t across = positionOfLargest(traffic);
  if (traffic[across] == 0 || traffic[across] < alongVectors / 4)
    return;
  SmallVector<Digit> &digits = layout.items.digits;
  auto *second = llvm::find_if(digits, [&](const Digit &digit) { return digit.loop == across; });
  std::rotate(digits.begin() + 1, second, second + 1);
  Digit whole = digits.front();
  int64_t low = digits.front().count = std::gcd(whole.count, kSector / layout.lanes);
  digits.insert(digits.begin() + 2, {whole.loop, whole.count / low, whole.step * low});
}

static void chooseTeam(ThreadLayout &layout, int64_t enoughThreads) {
  int64_t items = layout.items.total(), terms = layout.terms.total();
  bool alongTerms = layout.loops[layout.vectorLoop].reduces;
  int64_t vectors = layout.loops[layout.vectorLoop].extent / layout.lanes;
  // The threads that it takes to cover so many contiguous elements, if there are as many.
  auto threadsFor = [&](int64_t elements) {
    return std::min<int64_t>(elements / layout.lanes, std::bit_ceil<uint64_t>(vectors));
  };
  int64_t largest = abi::kGpuBlockThreads / (alongTerms ? 1 : threadsFor(kSector));
  int64_t &team = layout.team = alongTerms ? threadsFor(kLine) : 1;
  while (team < largest && 4 * team <= terms &&
         (items * team < enoughThreads || terms > kMaxTermsOfThread * team))
    team *= 2;
  if (!alongTerms && team > 1)
    layout.columns = std::min(threadsFor(kLine), layout.itemsInBlock());
}

/// No load can pass a store that it might alias, nor the end of a loop of unknown length. So the
/// terms are taken in rounds of equal size.
static void chooseTermsAtOnce(ThreadLayout &layout, int64_t cost) {
  int64_t ofThread = llvm::divideCeilSigned(layout.terms.total(), layout.team);
  int64_t most = std::clamp<int64_t>(kMaxCostAtOnce / cost, 1, kMaxTermsAtOnce);
  layout.termsAtOnce = llvm::divideCeilSigned(ofThread, llvm::divideCeilSigned(ofThread, most));
}

ThreadLayout chooseThreads(GenericOp op, int64_t enoughThreads) {
  ThreadLayout layout{{.loops = collapseLoops(op), .masksAreCheap = false}};
  SmallVector<int64_t> traffic = contiguousTraffic(op, layout.loops);
  layout.vectorLoop = positionOfLargest(traffic);
  // In a reduction, fewer lanes also mean more terms one after the other.
  bool reduces = llvm::any_of(layout.loops, std::mem_fn(&Loop::reduces));
  if (bodyCost(op) <= kMaxVectorCost * (reduces ? 2 : 1))
    layout.lanes = std::gcd(layout.loops[layout.vectorLoop].extent, kMaxLanes);
  countLoops(layout);
  if (!reduces) {
    tileTranspose(layout, traffic);
    return layout;
  }
  // Each further member costs its team an exchange.
  chooseTeam(layout,
             std::max(enoughThreads / reducedWords(op), std::min(enoughThreads, kFewestThreads)));
  chooseTermsAtOnce(layout, bodyCost(op));
  return layout;
}

} // namespace mlc
