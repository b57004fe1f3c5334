// A task is one head's block of queries. It meets the keys a block at a time, and keeps the softmax
// relative to the largest score so far.
#include "kernels/cpu/attention/blocks.h"
#include "kernels/cpu/attention/multiplier.h"
#include "kernels/cpu/attention/plans.h"
#include "kernels/cpu/balanced_tasks.h"
#include "kernels/cpu/simd_math.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

MLC_SIMD_BEGIN
namespace {

class Worker {
public:
  Worker(const abi::Attention &call, Scratch &scratch)
      : queries(scratch.takeByQuery(call.depth)), sums(scratch.takeByQuery(call.valueDepth)),
        scores(scratch.takeByQuery(kBlockKeys)), flags(scratch.takeByQuery(kBlockKeys)),

        values(scratch.take(kBlockKeys * call.valueDepth)), largest(scratch.take(kBlockQueries)),
        totals(scratch.take(kBlockQueries)) {}

  void attend(const AttentionTensors &tensors, Block block) {
    Steps output = block.queriesIn(tensors.output);
    Statistics *statistics = tensors.statisticsOf(block.row, block.head) + block.firstQuery;
    if (block.row >= *tensors.validRows) {
      std::fill_n(statistics, block.queries, Statistics{});
      return clear(output);
    }
    Block next = block.inNextHead(tensors);
    multiplier.expect({next.queriesIn(tensors.in.query), next.keysIn(tensors.in.key),
                       next.keysIn(tensors.in.value), next.queriesIn(tensors.output)});
    packColumns(block.queriesIn(tensors.in.query), tensors.scale, queries);
    std::fill_n(largest, kBlockQueries, -FLT_MAX);
    std::fill_n(totals, kBlockQueries, 0.0F);

    int64_t end = tensors.keys;
    if (tensors.ignoresFuture())
      end = std::min(end, block.firstQuery + block.queries);
    for (; block.firstKey < end; block.firstKey += kBlockKeys) {
      block.keys = std::min(kBlockKeys, end - block.firstKey);
      addBlock(tensors, block);
    }
    for (int64_t query = 0; query < block.queries; ++query) {
      totals[query] = 1 / totals[query];
      statistics[query] = {largest[query], totals[query]};
    }
    unpackColumns(sums, totals, output);
  }

private:
  void addBlock(const AttentionTensors &tensors, const Block &block) {
    int64_t depth = tensors.valueDepth, columns = block.columns();
    Steps keys = block.keysIn(tensors.in.key);
    pack(block.keysIn(tensors.in.value), 1, values);
    multiplier.multiply(scores.part(block.keys, columns), false, {keys.data, keys.stride},
                        queries.matrix(), tensors.depth);
    maskScores(tensors, block, scores, flags);
    if (tensors.drops)
      packFlags(tensors.kept, block, tensors.gain, flags);
    std::fill(scores[block.keys], scores[roundUp(block.keys, kGroupKeys)], -INFINITY);
    bool isFirst = block.firstKey == 0;
    for (int64_t query = 0; query < block.queries; query += kLanes) {
      Floats decay = exponentiate(scores.data + query, tensors.drops ? flags.data + query : nullptr,
                                  block.keys, query);
      for (int64_t at = 0; at < depth && !isFirst; ++at)
        store(sums[at] + query, load(sums[at] + query) * decay);
    }
    multiplier.multiply(sums.part(depth, columns), !isFirst, {values, 1, depth}, scores.matrix(),
                        block.keys);
  }

  /// Turns the `count` scores of a vector of queries into weights that are not yet normalized, and
  /// applies their `gains`, if any. Returns the factor for what earlier blocks have added up.
  MLC_INLINE Floats exponentiate(float *column, const float *gains, int64_t count,
                                 int64_t query) const {
    Floats before = load(largest + query), now = before, total = {};
#pragma unroll 4
    for (int64_t at = 0; at < count * kPitch; at += kPitch)
      now = load(column + at) > now ? load(column + at) : now;
    for (int64_t first = 0; first < count * kPitch; first += kGroupKeys * kPitch) {
      Floats weights[kGroupKeys];
#pragma unroll
      for (int key = 0; key < kGroupKeys; ++key)
        weights[key] = load(column + first + key * kPitch) - now;
      expEach(weights);
#pragma unroll
      for (int key = 0; key < kGroupKeys; ++key) {
        int64_t at = first + key * kPitch;
        total += weights[key];
        store(column + at, gains ? weights[key] * load(gains + at) : weights[key]);
      }
    }
    Floats decay = exp(before - now);
    store(largest + query, now);
    store(totals + query, multiplyAdd(load(totals + query), decay, total));
    return decay;
  }

  ByQuery queries, sums, scores, flags;
  float *values, *largest, *totals;
  Multiplier multiplier;
};

class Attention : public Plan {
public:
  explicit Attention(const abi::Attention &call) : call(call), threads(teamSize()) {
    threadBytes = Scratch::bytesFor<Worker>(call);
  }

  int64_t scratchBytes() const override { return threads * threadBytes; }

  void run(void *const *buffers, std::byte *memory) override {
    AttentionTensors tensors(call, false, buffers);
    int64_t blocks = divideUp(call.queries, kBlockQueries);
    tasks.run(call.rows * call.heads * blocks, [&](int64_t task, int64_t thread) {
      int64_t head = task / blocks, first = fromBothEnds(task % blocks, blocks) * kBlockQueries;
      Scratch scratch(memory + thread * threadBytes);
      Worker(call, scratch)
          .attend(tensors, {tensors, head / call.heads, head % call.heads, first, call.queries});
    });
  }

private:
  abi::Attention call;
  BalancedTasks tasks;
  int64_t threads, threadBytes;
};

} // namespace

std::unique_ptr<Plan> planAttention(const abi::LibraryCall &call) {
  return std::make_unique<Attention>(call.attention);
}

MLC_SIMD_END
