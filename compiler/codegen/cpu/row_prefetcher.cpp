#include "compiler/codegen/cpu/row_prefetcher.h"

#include "dialects/exec/ops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <numeric>

using namespace mlir;

namespace mlc {

static constexpr int64_t kCachedElements = 1 << 16, kLeadElements = 1 << 10;
/// A window with stride 2 uses that many rows for each one that it yields.
static constexpr int64_t kMaxPace = 4;

RowPrefetcher::RowPrefetcher(const VectorKernel &kernel, const Tiling &tiling)
    : tiling(tiling), columns(tiling.loops[tiling.vectorLoop].extent) {
  // A stage works on a tile that is in cache.
  if (kernel.op->hasAttr(exec::kTile))
    return;
  const Loop &rows = tiling.loops.back();
  auto add = [&](Value tensor, int64_t underWindow) {
    int64_t elements = nn::elementCount(nn::shapeOf(tensor));
    if (elements > kCachedElements)
      streams[kernel.buffers.at(tensor)] = {
          elements / columns, std::max(rows.tile, kLeadElements / columns) + underWindow};
  };
  for (auto [tensor, stride] : llvm::zip_equal(kernel.op->getOperands(), rows.strides))
    if (stride == columns)
      add(tensor, 0);
  kernel.op->walk([&](tensor::ExtractOp extract) {
    nn::Shape shape = nn::shapeOf(extract.getTensor());
    // A window reaches a few lines of an image ahead. A table's next row could be any.
    if (shape.size() > 2 && shape.back() == columns && kernel.strides.ofAddress(extract) == 1)
      add(extract.getTensor(), 2 * shape.end()[-2]);
  });
}

void RowPrefetcher::emit(nn::Builder &builder, ArrayRef<Value> starts, int64_t rows) const {
  auto index = [&](int64_t value) -> Value {
    return builder.create<arith::ConstantIndexOp>(value);
  };
  auto times = [&](Value x, int64_t factor) {
    return builder.createOrFold<arith::MulIOp>(x, index(factor));
  };
  auto plus = [&](Value x, Value y) { return builder.createOrFold<arith::AddIOp>(x, y); };

  Value row = index(0);
  int64_t allRows = 1;
  for (auto [level, loop] : llvm::enumerate(tiling.loops)) {
    if (level != tiling.vectorLoop) {
      row = plus(times(row, loop.extent), starts[level]);
      allRows *= loop.extent;
    }
  }
  for (const auto &[buffer, stream] : streams) {
    int64_t common = std::gcd(stream.rows, allRows);
    Value scaled = times(row, stream.rows / common);
    Value reached = builder.createOrFold<arith::DivUIOp>(scaled, index(allRows / common));
    Value first = plus(times(reached, columns), starts[tiling.vectorLoop]);
    int64_t count = std::min(llvm::divideCeilSigned(rows * stream.rows, allRows), kMaxPace * rows);
    for (int64_t ahead : llvm::seq(stream.lead, stream.lead + count))
      builder.create<memref::PrefetchOp>(buffer, plus(first, index(ahead * columns)),
                                         /*isWrite=*/false, /*localityHint=*/3,
                                         /*isDataCache=*/true);
  }
}

} // namespace mlc
