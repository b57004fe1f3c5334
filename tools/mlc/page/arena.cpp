#include "tools/mlc/page/arena.h"

#include "dialects/nn/shape.h"

#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

namespace mlc::page {

Tensor describeTensor(Type element, ArrayRef<int64_t> shape, int64_t offset) {
  return {llvm::to_string(element), shape.vec(), offset,
          nn::byteSize(RankedTensorType::get(shape, element))};
}

Buffer ArenaTracker::bufferAt(exec::BufferOp place, int now) const {
  Buffer buffer{.first = now, .last = now};
  auto offset = static_cast<int64_t>(place.getOffset());
  SmallVector<int64_t> shape;
  for (auto [stride, loop] : llvm::zip_first(place.getLoopStrides(), loops)) {
    if (stride == 0)
      continue;
    shape.push_back(loop.count);
    offset += std::min<int64_t>(stride, 0) * (loop.count - 1);
    buffer.first = std::min(buffer.first, loop.first);
    buffer.last = std::max(buffer.last, loop.last);
  }
  llvm::append_range(shape, place.getType().getShape());
  buffer.tensor = describeTensor(place.getType().getElementType(), shape, offset);
  return buffer;
}

SmallVector<int> ArenaTracker::overlapping(const Tensor &tensor) const {
  SmallVector<int> found;
  auto entry = present.lower_bound(tensor.offset);
  if (entry != present.begin())
    --entry;
  for (; entry != present.end() && entry->first < tensor.offset + tensor.bytes; ++entry)
    if (entry->first + buffers[entry->second].tensor.bytes > tensor.offset)
      found.push_back(entry->second);
  return found;
}

SmallVector<int> ArenaTracker::read(exec::BufferOp place, int now) {
  SmallVector<int> found = overlapping(bufferAt(place, now).tensor);
  for (int index : found) {
    Buffer &buffer = buffers[index];
    // Every iteration needs what came from outside its loop.
    auto loop = llvm::find_if(loops, [&](const Loop &each) { return each.first >= buffer.first; });
    buffer.last = std::max(buffer.last, loop == loops.end() ? now : loop->last);
  }
  return found;
}

int ArenaTracker::write(exec::BufferOp place, int now, Origin origin) {
  Buffer buffer = bufferAt(place, now);
  for (int index : overlapping(buffer.tensor)) {
    Buffer &older = buffers[index];
    if (!loops.empty() && older.first <= loops.back().first && older.last >= now)
      return index;
    older.isOverwritten = older.last == now;
    present.erase(older.tensor.offset);
  }
  buffer.origin = origin;
  int index = present[buffer.tensor.offset] = static_cast<int>(buffers.size());
  buffers.push_back(std::move(buffer));
  return index;
}

} // namespace mlc::page
