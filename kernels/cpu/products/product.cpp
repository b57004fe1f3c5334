// A thread owns a rectangle of the result and packs its own blocks, so threads never wait for each
// other. Only the shapes decide how the depth is cut, so no bit depends on the number of threads.
#include "kernels/cpu/products/product.h"

#include "kernels/cpu/balanced_tasks.h"

#include <algorithm>
#include <bit>
#include <numeric>

MLC_SIMD_BEGIN

int64_t piecesToBalance(int64_t tasks) {
  return tasks >= 8 * teamSize() ? 1 : teamSize() / std::gcd(teamSize(), tasks);
}

namespace {

/// In floats. A block of the right factor takes half of a small second-level cache.
constexpr int64_t kBlockDepth = 256, kRightBlockSize = 1 << 16, kBlockRows = 16 * kTileRows;

/// A long sum with a small result is cut into parts, which are added at the end.
int64_t partsOfDepth(const Product &product) {
  constexpr int64_t kPartDepth = 512, kMostParts = 64, kMostPartialSums = 1 << 19;
  if (product.batch > 1)
    return 1;
  int64_t parts = std::min({product.depth / kPartDepth, kMostParts,
                            kMostPartialSums / (product.rows * product.columns)});
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(parts, 1)));
}

/// How the result is cut into rectangles.
struct Grid {
  int64_t down, across;
  int64_t cost; ///< As if all were as large as the largest, and with the reading of their factors.
};

Grid cheapestGrid(const Product &product, int64_t pieces) {
  // Packing a factor costs as much as so many more rows, or columns.
  constexpr int64_t kPacking = 8;
  bool packsLeft = product.patches || product.left.column != 1;
  Grid cheapest{1, 1, INT64_MAX};
  for (int64_t across = 1; across <= pieces; ++across) {
    int64_t down = pieces / across;
    int64_t height = roundUp(divideUp(product.rows, down), kTileRows);
    int64_t width = roundUp(divideUp(product.columns, across), kTileColumns);
    int64_t cost =
        pieces * (height + kPacking) * (width + (packsLeft ? 2 * kPacking : kPacking / 2));
    if (cost < cheapest.cost)
      cheapest = {down, across, cost};
  }
  return cheapest;
}

class ProductPlan : public Plan {
public:
  explicit ProductPlan(Product description)
      : product(std::move(description)), parts(partsOfDepth(product)) {
    int64_t partDepth = divideUp(product.depth, parts);
    blockDepth = divideUp(partDepth, divideUp(partDepth, kBlockDepth));
    blockColumns = std::min(kRightBlockSize / blockDepth / kTileColumns * kTileColumns,
                            roundUp(product.columns, kTileColumns));
    divideResult();

    stripsRoom = stripsSize(blockDepth, blockColumns);
    panelsRoom = panelsSize(kBlockRows, blockDepth);
    int64_t patchesRoom = std::max(Patches::gatheredSize(kBlockRows, blockDepth),
                                   Patches::gatheredSize(blockDepth, kBlockRows));
    threadRoom = stripsRoom + panelsRoom + roundUp(patchesRoom, kLineFloats);
  }

  int64_t scratchBytes() const override {
    int64_t partialSums = parts > 1 ? parts * product.rows * product.columns : 0;
    return (threads * threadRoom + partialSums) * int64_t{sizeof(float)};
  }

  void run(void *const *buffers, std::byte *scratch) override {
    auto *rooms = reinterpret_cast<float *>(scratch), *partialSums = rooms + threads * threadRoom;
    Target result{resultOf(product.epilogue, buffers), product.result.row, false,
                  epilogueOf(product.epilogue, buffers)};
    int64_t pieces = grid.down * grid.across;
    tasks.run(product.batch * parts * pieces, [&](int64_t task, int64_t thread) {
      int64_t piece = task % pieces, part = task / pieces % parts, matrix = task / pieces / parts;
      auto factor = [&](int buffer, Product::Strides strides) {
        return Matrix{static_cast<const float *>(buffers[buffer]) + matrix * strides.batch,
                      strides.row, strides.column};
      };
      Target target = result;
      target.data += matrix * product.result.batch;
      if (parts > 1)
        target = {partialSums + part * product.rows * product.columns, product.columns};
      multiplyPiece(Share(piece / grid.across, grid.down, product.rows, kTileRows),
                    Share(piece % grid.across, grid.across, product.columns, kTileColumns),
                    Share(part, parts, product.depth), factor(0, product.left),
                    factor(1, product.right), target, rooms + thread * threadRoom);
    });
    if (parts > 1)
      sumParts(partialSums, parts, product.rows, product.columns, result);
  }

private:
  /// Gives each thread as much to do, in several pieces if that costs little, so that they can
  /// even out their speeds.
  void divideResult() {
    constexpr int64_t kLeastWork = 1 << 17, kLeastWorkToBalance = 1 << 21, kPiecesOfThread = 8;
    int64_t work = product.rows * product.columns * (product.depth / parts);
    int64_t pieces =
        std::clamp<int64_t>(work / kLeastWork, 1, piecesToBalance(product.batch * parts));
    grid = cheapestGrid(product, pieces);
    int64_t affordable = grid.cost + grid.cost / 8;
    while (threads > 1 && product.batch * parts * pieces < kPiecesOfThread * threads &&
           work / (pieces *= 2) >= kLeastWorkToBalance)
      if (Grid finer = cheapestGrid(product, pieces); finer.cost <= affordable)
        grid = finer;
  }

  void multiplyPiece(Share rows, Share columns, Share depth, Matrix left, Matrix right,
                     const Target &target, float *room) const {
    int64_t blocks = rows.size() > 0 ? divideUp(columns.size(), blockColumns) : 0;
    for (int64_t block = 0; block < blocks; ++block) {
      Share own(block, blocks, columns.size(), kTileColumns);
      int64_t column = columns.begin + own.begin;
      multiplyColumns(rows, own.size(), depth, left, right.from(0, column),
                      {target.data + column, target.rowStride, false, target.epilogue.from(column)},
                      room);
    }
  }

  void multiplyColumns(Share rows, int64_t width, Share depth, Matrix left, Matrix right,
                       const Target &target, float *room) const {
    Lookahead lookahead;
    for (int64_t step = depth.begin; step < depth.end; step += blockDepth) {
      int64_t steps = std::min(blockDepth, depth.end - step);
      Strips strips = stripsOf(right.from(step, 0), steps, width, rows.size(), room);
      // This may reach into the next part, which is mostly the same thread's.
      int64_t nextStep = step + steps, nextSteps = std::min(blockDepth, product.depth - nextStep);
      lookahead.aim(0, right.from(nextStep, 0).area(nextSteps, width),
                    Lookahead::fetchesIn(rows.size(), width));

      for (int64_t row = rows.begin; row < rows.end; row += kBlockRows) {
        int64_t height = std::min(kBlockRows, rows.end - row);
        int64_t nextRow = row + height < rows.end ? row + height : rows.begin;
        int64_t nextHeight = std::min(kBlockRows, rows.end - nextRow);
        if (!product.patches)
          lookahead.aim(1,
                        nextRow > row ? left.from(nextRow, step).area(nextHeight, steps)
                                      : left.from(nextRow, nextStep).area(nextHeight, nextSteps),
                        Lookahead::fetchesIn(height, width));
        multiplyBlock(height, width, steps,
                      panelsOf(left, row, height, step, steps, width, room + stripsRoom), strips,
                      {target.data + row * target.rowStride, target.rowStride, step > depth.begin,
                       nextStep == depth.end ? target.epilogue : Epilogue()},
                      lookahead);
      }
    }
  }

  /// A block is packed unless it is compact already, or is read only once.
  static Strips stripsOf(Matrix block, int64_t steps, int64_t width, int64_t readers, float *room) {
    if (block.columnStride == 1 && width % kLanes == 0 &&
        (block.rowStride <= 8 * kLineFloats || readers <= kTileRows))
      return Strips::of(block.data, block.rowStride);
    return packStrips(block, steps, width, room);
  }

  Panels panelsOf(Matrix left, int64_t row, int64_t height, int64_t step, int64_t steps,
                  int64_t readers, float *room) const {
    Matrix block = left.from(row, step);
    if (product.patches && !product.transposesPatches) {
      block = product.patches->gather(left.data, row, height, step, steps, room + panelsRoom);
    } else if (product.patches) {
      block = product.patches->gather(left.data, step, steps, row, height, room + panelsRoom);
      std::swap(block.rowStride, block.columnStride);
    }
    bool isScattered = block.rowStride == 1 && block.columnStride > 2 * kLineFloats;
    if (isScattered && (readers > 2 * kTileColumns || !product.patches))
      return packPanels(block, height, steps, room);
    return Panels::of(block);
  }

  Product product;
  BalancedTasks tasks;
  int64_t threads = teamSize(), parts;
  Grid grid;
  int64_t blockColumns, blockDepth;
  int64_t stripsRoom, panelsRoom, threadRoom; ///< In floats.
};

} // namespace

std::unique_ptr<Plan> planProduct(Product product) {
  return std::make_unique<ProductPlan>(std::move(product));
}

MLC_SIMD_END
