// A block owns a tile of queries, and keeps their softmax relative to the largest score so far.
#include "kernels/cuda/device/attention_masks.h"

namespace mlc::cuda {
namespace {

[[clang::loader_uninitialized]] __gpu_local Chunk queryChunk, keyChunk, valueChunk;

/// Over the lanes that have the same own steps.
MLC_INLINE float combineLanes(float x, auto combine) {
#pragma unroll
  for (int bit = 2; bit < 32; bit *= 2)
    x = combine(x, fromLane(x, bit));
  return x;
}

struct Softmax {
  /// Turns `scores` into weights that are not yet normalized, and rescales what came before them.
  MLC_INLINE void add(Square &scores) {
    auto max = [](float x, float y) { return __builtin_fmaxf(x, y); };
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      Float4 &x = scores.rows[row];
      float top = max(largest[row], combineLanes(max(max(x[0], x[1]), max(x[2], x[3])), max));
      float decay = exp(largest[row] - top);
      x = Float4{exp(x[0] - top), exp(x[1] - top), exp(x[2] - top), exp(x[3] - top)};
      largest[row] = top;
      totals[row] = __builtin_fmaf(totals[row], decay, (x[0] + x[1]) + (x[2] + x[3]));
#pragma unroll
      for (Square &chunk : sums)
        chunk.rows[row] *= decay;
    }
  }

  Float4 largest = -__FLT_MAX__ + Float4{};
  Float4 totals = {}; ///< Of this lane's weights.
  Square sums[kChunks];
};

MLC_INLINE void addTile(const AttentionTensors &tensors, const ScoreTile<false> &tile,
                        const Steps &queries, const Steps &keys, const Steps &values,
                        Softmax &softmax) {
  Square scores;
  int depth = static_cast<int>(tensors.depth);
  Fetched firstValues(values, 0);
#pragma nounroll
  for (int chunk = 0; chunk < kChunks && chunk * kChunkDepth < depth; ++chunk) {
    Fetched nextQueries(queries, chunk), nextKeys(keys, chunk);
    __gpu_sync_threads();
    nextQueries.put(queryChunk);
    nextKeys.put(keyChunk);
    if (chunk == 0)
      firstValues.put(valueChunk);
    __gpu_sync_threads();
    addScores(scores, queryChunk, keyChunk, depth - chunk * kChunkDepth);
  }
  tile.finish(tensors, scores);
  softmax.add(scores);
  if (tensors.drops)
    drop(scores, tile.read(tensors, tensors.kept), tensors.gain);
#pragma unroll
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    if (chunk > 0 && chunk * kChunkDepth >= values.depth)
      break;
    if (chunk > 0)
      replace(valueChunk, values, chunk);
    addWeighted(softmax.sums[chunk], scores, valueChunk);
  }
}

} // namespace

/// A block for each tile of each head's queries.
extern "C" __gpu_kernel void attend(AttentionTensors tensors) {
  QueryTile own(tensors, blockIndex());
  Steps queries = tensors.in.query.of(own.row, own.head).from(own.first, kTileSteps);
  Softmax softmax;
  for (int firstKey = 0; firstKey < own.keyEnd; firstKey += kTileSteps)
    addTile(tensors, {own.row, own.head, own.first, firstKey}, queries,
            tensors.in.key.of(own.row, own.keyHead).from(firstKey, kTileSteps),
            tensors.in.value.of(own.row, own.keyHead).from(firstKey, kTileSteps), softmax);

  bool isValid = own.keyEnd > 0;
  Float4 shares;
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    float total = combineLanes(softmax.totals[index], [](float x, float y) { return x + y; });
    shares[index] = isValid ? 1 / total : 0;
    if (int query = ownStep() + index; otherStep(0) == index && query < queries.count)
      tensors.statisticsOf(own.row, own.head)[own.first + query] = {
          isValid ? softmax.largest[index] : 0, shares[index]};
  }
#pragma unroll
  for (int chunk = 0; chunk < kChunks; ++chunk)
    storeSums(softmax.sums[chunk], shares,
              tensors.output.of(own.row, own.head).from(own.first, kTileSteps), chunk);
}

} // namespace mlc::cuda
