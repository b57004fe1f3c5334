#include "compiler/fusion/tiles.h"

#include "dialects/exec/ops.h"
#include "dialects/nn/ops.h"

#include <bit>

using namespace mlir;

namespace mlc {

/// In elements of one tensor. A few such tiles fit a core's first cache, or its second.
static constexpr int64_t kCoreTile = 1 << 12, kLargestCoreTile = 1 << 15;
/// What has one value for each row needs these to fill its vectors, and a product to reuse loads.
static constexpr int64_t kCoreRows = 16;
/// With fewer, a product gains less from threads than it costs each of them to fetch its weights.
static constexpr int64_t kLeastProductRows = 128;
/// Operations below which one thread is faster: if the data is in its cache, or if a library's
/// threads have spread it over theirs.
static constexpr int64_t kLeastCoreWork = 1 << 20, kLeastSpreadWork = 1 << 17;

/// In iterations of one stage: a vector for each thread, and a few.
static constexpr int64_t kBlockTile = 1 << 10, kLargestBlockTile = 1 << 12;
/// A product's iterations cost less, since they share their operands.
static constexpr int64_t kProductsInIteration = 4;
/// With so many blocks a GPU is busy, however much each has to do.
static constexpr int64_t kEnoughBlocks = 512;
/// The f32 elements that memory delivers at once.
static constexpr int64_t kSector = 8;

static int64_t resultElements(Operation *root) {
  return nn::elementCount(nn::shapeOf(root->getResult(0)));
}

/// Of the largest tensor that a root walks through once.
static int64_t elementsOf(Operation *root) {
  auto reduce = dyn_cast<nn::ReduceOp>(root);
  return reduce ? reduce.getInput().getType().getNumElements() : resultElements(root);
}

int64_t iterationsOf(Operation *root) {
  int64_t iterations = elementsOf(root);
  if (auto einsum = dyn_cast<nn::EinsumOp>(root))
    for (char letter : einsum.getTerms().contracted())
      iterations *= einsum.getLength(letter);
  return iterations;
}

/// Whether neighbouring results are reduced from neighbouring elements.
static bool reducesColumns(Operation *root) {
  if (auto reduce = dyn_cast<nn::ReduceOp>(root))
    return !llvm::is_contained(reduce.getAxes(), reduce.getInput().getType().getRank() - 1);
  nn::Shape shape = nn::shapeOf(root->getResult(0));
  return reduces(root) && !shape.empty() && shape.back() >= kSector;
}

bool fitsWorker(const RowWork &work, Worker worker) {
  int64_t rows = nn::elementCount(work.rows);
  return llvm::all_of(work.roots, [&](Operation *root) {
    int64_t results = resultElements(root) / rows;
    if (worker == Worker::Core) {
      auto reduce = dyn_cast<nn::ReduceOp>(root);
      bool cutsColumns = reduce && llvm::is_contained(reduce.getAxes(), 0);
      return !work.rows.empty() && !cutsColumns && elementsOf(root) / rows <= kLargestCoreTile &&
             (!isa<nn::EinsumOp>(root) || work.rows.front() >= kLeastProductRows);
    }
    // No more than a block ever works on one result, so that much costs no parallelism.
    if (results == 1 || work.rows.empty())
      return results == 1;
    int64_t limit = kLargestBlockTile * (isa<nn::EinsumOp>(root) ? kProductsInIteration : 1);
    return iterationsOf(root) / rows <= limit || rows >= kEnoughBlocks;
  });
}

bool isWorthStaging(const RowWork &work, Worker worker, const StoragePlan &storage) {
  int64_t operations = 0;
  for (Operation *root : work.roots)
    operations += iterationsOf(root) * (1 + storage.expressionOf(root).cost);
  if (worker == Worker::Block || operations >= kLeastCoreWork)
    return true;
  return operations >= kLeastSpreadWork &&
         !work.roots.front()->getBlock()->getOps<exec::LibraryOp>().empty();
}

static int64_t rowsInTile(const RowWork &work, Worker worker) {
  int64_t rows = nn::elementCount(work.rows), longest = 1, least = 1;
  for (Operation *root : work.roots) {
    longest = std::max(longest, (worker == Worker::Core ? elementsOf : iterationsOf)(root) / rows);
    if (reducesColumns(root))
      least = std::max(least, kSector / (resultElements(root) / rows));
  }
  if (worker == Worker::Block)
    return std::max(least, kBlockTile / longest);
  int64_t wanted = std::min(kCoreTile / longest, rows / 2);
  return std::clamp(kLargestCoreTile / 2 / longest, least, std::max({wanted, kCoreRows, least}));
}

nn::Shape chooseTile(const RowWork &work, Worker worker) {
  auto rows = static_cast<int64_t>(std::bit_floor<uint64_t>(rowsInTile(work, worker)));
  nn::Shape tile(work.rows.size(), 1);
  for (size_t axis : llvm::reverse(llvm::seq(tile.size()))) {
    int64_t length = work.rows[axis];
    tile[axis] = std::min(rows, length);
    // A short last tile doubles the code, so a fair divisor is better.
    for (int64_t divisor = tile[axis]; 4 * divisor >= 3 * tile[axis]; --divisor) {
      if (length % divisor == 0) {
        tile[axis] = divisor;
        break;
      }
    }
    if (tile[axis] < length)
      break;
    rows /= length;
  }
  return tile;
}

int64_t localBytesOf(Worker worker) { return worker == Worker::Core ? 256 << 10 : 16 << 10; }

} // namespace mlc
