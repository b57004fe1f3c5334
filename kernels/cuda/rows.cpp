#include "kernels/cuda/rows.h"

#include "kernels/cuda/device/rows.h"
#include "kernels/cuda/planning.h"
#include "runtime/device/cuda/module.h"

#include <utility>

namespace mlc::cuda {
namespace {

constexpr const char *kPtx =
#include "kernels/cuda/device/rows.ptx.inc"
    ;

/// The most terms that a thread takes from the top level of groups.
constexpr int64_t kMostTerms = 256;

struct RowKernels {
  Module module{kPtx};
  Kernel mergeFew = module.kernel("mergeFew"), sortTiles = module.kernel("sortTiles"),
         mergeLists = module.kernel("mergeLists"), sumGroups = module.kernel("sumGroups"),
         sumRuns = module.kernel("sumRuns"), putRows = module.kernel("putRows");
};

/// device/rows.h gives the steps.
class MergeRows : public abi::Library::Plan {
public:
  MergeRows(const RowKernels &kernels, CUstream stream, const abi::LibraryCall &call)
      : kernels(kernels), stream(stream),
        sizes{
            .count = call.shapes[0][0], .width = call.shapes[0][1], .entries = call.shapes[1][0]} {
    if (sizes.count <= kTileKeys)
      return;
    while (sizes.groupsAt(topLevel) > kMostTerms)
      ++topLevel;

    keysAt = layout.reserve<RowKey>(sizes.count);
    spareKeysAt = layout.reserve<RowKey>(sizes.count);
    groupSumsAt = layout.reserve<float>(sizes.offsetOf(topLevel + 1));
  }

  int64_t scratchBytes() const override { return layout.bytes(); }

  void run(void *const *buffers, std::byte *scratch) override {
    RowMerge merge = sizes;
    merge.ids = static_cast<const int32_t *>(buffers[0]);
    merge.rows = static_cast<const float *>(buffers[1]);
    merge.uniqueIds = static_cast<int32_t *>(buffers[2]);
    merge.sums = static_cast<float *>(buffers[3]);
    if (merge.count <= kTileKeys)
      return kernels.mergeFew(stream, merge.count, merge);

    merge.keys = reinterpret_cast<RowKey *>(scratch + keysAt);
    merge.groupSums = reinterpret_cast<float *>(scratch + groupSumsAt);
    auto *spareKeys = reinterpret_cast<RowKey *>(scratch + spareKeysAt);

    kernels.sortTiles(stream, divideUp(merge.count, kTileKeys), merge);
    for (int64_t length = kTileKeys; length < merge.count; length *= kMergeWays) {
      kernels.mergeLists(stream, blocksFor(merge.count), merge, length, spareKeys);
      std::swap(merge.keys, spareKeys);
    }
    for (int level = 1; level <= topLevel; ++level)
      kernels.sumGroups(stream, blocksFor(merge.groupsAt(level) * merge.width), merge, level);
    kernels.sumRuns(stream, blocksFor(merge.count * merge.width), merge, topLevel);
  }

private:
  const RowKernels &kernels;
  CUstream stream;
  RowMerge sizes; ///< Without the pointers.
  int topLevel = 0;
  ScratchLayout layout;
  int64_t keysAt = 0, spareKeysAt = 0, groupSumsAt = 0;
};

class PutRows : public abi::Library::Plan {
public:
  PutRows(const RowKernels &kernels, CUstream stream, const abi::LibraryCall &call)
      : kernels(kernels), stream(stream), count(call.shapes[0][0]), width(call.shapes[0][1]),
        entries(call.shapes[1][0]) {}

  int64_t scratchBytes() const override { return 0; }

  void run(void *const *buffers, std::byte *) override {
    kernels.putRows(stream, blocksFor(count * width), buffers[0], buffers[1], buffers[2], count,
                    width, entries);
  }

private:
  const RowKernels &kernels;
  CUstream stream;
  int64_t count, width, entries;
};

class RowLibrary : public abi::Library {
public:
  explicit RowLibrary(CUstream stream) : stream(stream) {}

  std::unique_ptr<Plan> plan(const abi::LibraryCall &call) override {
    if (call.kind == abi::LibraryCall::Kind::MergeRows)
      return std::make_unique<MergeRows>(kernels, stream, call);
    return std::make_unique<PutRows>(kernels, stream, call);
  }

private:
  RowKernels kernels;
  CUstream stream;
};

} // namespace

std::unique_ptr<abi::Library> createRowLibrary(CUstream stream) {
  return std::make_unique<RowLibrary>(stream);
}

} // namespace mlc::cuda
