// Blocks that own keys find the gradients of those and of the values, and blocks that own queries
// find theirs. So the scores are found twice, but no two blocks add to the same number.
#include "kernels/cuda/device/attention_masks.h"

namespace mlc::cuda {
namespace {

/// A score is the product of a query and a key. Its weight's gradient is that of the output's
/// gradient and a value. Each kind of step thus has two factors.
struct Factors {
  Steps ofScores, ofWeights;
};

[[clang::loader_uninitialized]] __gpu_local Chunk ownOfScores, ownOfWeights, otherOfScores,
    otherOfWeights;

enum QueryFact : uint8_t { kLargest, kShare, kMean, kSlope };
/// For each query of the tile. The mean is that of its weights' gradients, by the weights.
[[clang::loader_uninitialized]] __gpu_local Float4 queryFacts[kTileSteps];

/// Four lanes share a query, and the first of them gets its facts.
MLC_INLINE Float4 findQueryFacts(const AttentionTensors &tensors, int row, int head, int first) {
  Steps outputs = tensors.output.of(row, head).from(first, kTileSteps);
  Steps outputGrads = tensors.outputGrad.of(row, head).from(first, kTileSteps);
  int query = opaque(threadInBlock() / 4);
  Statistics statistics = {};
  if (query < outputs.count)
    statistics = tensors.statisticsOf(row, head)[first + query];
  Float4 products = {};
#pragma unroll 2
  for (int at = 0; at < kChunks * kChunkDepth; at += 16) {
    int own = at + opaque(threadInBlock()) % 4 * 4;
    products += loadQuad(outputs, query, own) * loadQuad(outputGrads, query, own);
  }
  float mean = (products[0] + products[1]) + (products[2] + products[3]);
  mean += fromLane(mean, 1);
  mean += fromLane(mean, 2);
  return Float4{statistics.largest, statistics.share, mean,
                tensors.isAllReplaced(statistics.largest) ? 0.0F : 1.0F};
}

template <bool OwnsKeys>
struct Gradients {
  MLC_INLINE void add(const AttentionTensors &tensors, const ScoreTile<OwnsKeys> &tile,
                      const Factors &own, const Factors &other, bool isFirst) {
    Square weights, scoreGrads;
#pragma nounroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      stage(tensors, tile, own, other, chunk, isFirst);
      addScores(weights, ownOfScores, otherOfScores, tensors.depth - chunk * kChunkDepth);
      addScores(scoreGrads, ownOfWeights, otherOfWeights, tensors.valueDepth - chunk * kChunkDepth);
    }
    differentiateSoftmax(tensors, tile, weights, scoreGrads);
    // The last chunk is still in shared memory.
#pragma unroll
    for (int chunk = kChunks - 1; chunk >= 0; --chunk) {
      if (chunk < kChunks - 1) {
        replace(otherOfScores, other.ofScores, chunk);
        if (OwnsKeys)
          replace(otherOfWeights, other.ofWeights, chunk);
      }
      addWeighted(ofScores[chunk], scoreGrads, otherOfScores);
      if (OwnsKeys)
        addWeighted(ofValues[chunk], weights, otherOfWeights);
    }
  }

  /// Of the own queries or keys, but for the scale.
  Square ofScores[kChunks];
  Square ofValues[kChunks];

private:
  MLC_INLINE static void stage(const AttentionTensors &tensors, const ScoreTile<OwnsKeys> &tile,
                               const Factors &own, const Factors &other, int chunk, bool isFirst) {
    Fetched ofScores(other.ofScores, chunk), ofWeights(other.ofWeights, chunk);
    bool hasNewQueries = chunk == 0 && (OwnsKeys || isFirst);
    Float4 facts = {};
    if (hasNewQueries)
      facts = findQueryFacts(tensors, tile.rowOfBatch, tile.head, tile.firstQuery);
    __gpu_sync_threads();
    if (kChunks > 1 || isFirst) {
      Fetched first(own.ofScores, chunk), second(own.ofWeights, chunk);
      first.put(ownOfScores);
      second.put(ownOfWeights);
    }
    ofScores.put(otherOfScores);
    ofWeights.put(otherOfWeights);
    if (hasNewQueries && threadInBlock() % 4 == 0)
      queryFacts[threadInBlock() / 4] = facts;
    __gpu_sync_threads();
  }

  /// Turns products into weights, and the weights' gradients into those of the scores.
  MLC_INLINE static void differentiateSoftmax(const AttentionTensors &tensors,
                                              const ScoreTile<OwnsKeys> &tile, Square &weights,
                                              Square &gradients) {
    tile.finish(tensors, weights);
    uint32_t kept = 0;
    if (tensors.drops) {
      kept = tile.read(tensors, tensors.kept);
      drop(gradients, kept, tensors.gain);
    }
#pragma unroll
    for (int index = 0; index < 16; ++index) {
      int row = index / 4, element = index % 4;
      Float4 facts = queryFacts[tile.queryOf(row, element)];
      float weight = exp(weights.rows[row][element] - facts[kLargest]) * facts[kShare];
      weights.rows[row][element] = weight;
      gradients.rows[row][element] =
          (gradients.rows[row][element] - facts[kMean]) * facts[kSlope] * weight;
    }
    if (OwnsKeys && tensors.drops)
      drop(weights, kept, tensors.gain);
  }
};

MLC_INLINE Factors queriesAt(const AttentionTensors &tensors, int row, int head, int first) {
  return {tensors.in.query.of(row, head).from(first, kTileSteps),
          tensors.outputGrad.of(row, head).from(first, kTileSteps)};
}

MLC_INLINE Factors keysAt(const AttentionTensors &tensors, int row, int keyHead, int first) {
  return {tensors.in.key.of(row, keyHead).from(first, kTileSteps),
          tensors.in.value.of(row, keyHead).from(first, kTileSteps)};
}

MLC_INLINE void store(const Square (&sums)[kChunks], float scale, const Steps &head, int first) {
#pragma unroll
  for (int chunk = 0; chunk < kChunks; ++chunk)
    storeSums(sums[chunk], scale + Float4{}, head.from(first, kTileSteps), chunk);
}

MLC_INLINE void differentiateKeys(const AttentionTensors &tensors, uint32_t block) {
  HeadTile own(tensors, tensors.keyHeads, block);
  int firstKey = own.tile * kTileSteps, group = groupSizeOf(tensors);
  int begin = tensors.ignoresFuture() ? firstKey : 0;
  int end = own.row < *tensors.validRows ? static_cast<int>(tensors.queries) : 0;
  Gradients<true> gradients;
  for (int head = own.head * group; head < (own.head + 1) * group; ++head)
    for (int firstQuery = begin; firstQuery < end; firstQuery += kTileSteps)
      gradients.add(tensors, {own.row, head, firstQuery, firstKey},
                    keysAt(tensors, own.row, own.head, firstKey),
                    queriesAt(tensors, own.row, head, firstQuery), firstQuery == begin);
  store(gradients.ofScores, tensors.scale, tensors.grad.key.of(own.row, own.head), firstKey);
  store(gradients.ofValues, 1, tensors.grad.value.of(own.row, own.head), firstKey);
}

MLC_INLINE void differentiateQueries(const AttentionTensors &tensors, uint32_t block) {
  QueryTile own(tensors, block);
  Gradients<false> gradients;
  for (int firstKey = 0; firstKey < own.keyEnd; firstKey += kTileSteps)
    gradients.add(tensors, {own.row, own.head, own.first, firstKey},
                  queriesAt(tensors, own.row, own.head, own.first),
                  keysAt(tensors, own.row, own.keyHead, firstKey), firstKey == 0);
  store(gradients.ofScores, tensors.scale, tensors.grad.query.of(own.row, own.head), own.first);
}

} // namespace

/// A block for each tile of keys, and then one for each tile of queries, which takes less long.
extern "C" __gpu_kernel void differentiate(AttentionTensors tensors) {
  uint32_t block = blockIndex(), keyBlocks = keyTilesOf(tensors);
  if (block < keyBlocks)
    differentiateKeys(tensors, block);
  else
    differentiateQueries(tensors, block - keyBlocks);
}

} // namespace mlc::cuda
