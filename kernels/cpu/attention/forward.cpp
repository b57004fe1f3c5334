// A task is one head's block of queries. It meets the keys a block at a time, and keeps the softmax
// relative to the largest score so far.
#include "kernels/cpu/attention/blocks.h"
#include "kernels/cpu/attention/plans.h"
#include "kernels/cpu/simd_math.h"
#include "kernels/cpu/team.h"

#include <algorithm>
#include <cfloat>

MLC_SIMD_BEGIN
namespace {

class Worker {
public:
  Worker(const abi::Attention &call, Scratch &scratch)
      : queries(scratch.takeByQuery(call.depth)), sums(scratch.takeByQuery(call.valueDepth)),
        scores(scratch.takeByQuery(kBlockKeys)), flags(scratch.takeByQuery(kBlockKeys)),
        keys(scratch.take(kBlockKeys * call.depth)),
        values(scratch.take(kBlockKeys * call.valueDepth)), largest(scratch.take(kBlockQueries)),
        totals(scratch.take(kBlockQueries)) {}

  void attend(const AttentionTensors &tensors, Block block) const {
    Steps output = tensors.output.of(block.row, block.head).from(block.firstQuery, block.queries);
    Statistics *statistics = tensors.statisticsOf(block.row, block.head) + block.firstQuery;
    if (block.row >= *tensors.validRows) {
      std::fill_n(statistics, block.queries, Statistics{});
      return clear(output);
    }
    packColumns(tensors.in.query.of(block.row, block.head).from(block.firstQuery, block.queries),
                tensors.scale, queries);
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
  void addBlock(const AttentionTensors &tensors, const Block &block) const {
    int64_t keyHead = block.head / tensors.groupSize(), depth = tensors.valueDepth;
    pack(tensors.in.key.of(block.row, keyHead).from(block.firstKey, block.keys), 1, keys);
    pack(tensors.in.value.of(block.row, keyHead).from(block.firstKey, block.keys), 1, values);
    findScores(tensors, block, keys, queries, scores, flags);
    if (tensors.drops)
      packFlags(tensors.kept, block, tensors.gain, flags);
    bool isFirst = block.firstKey == 0;
    for (int64_t query = 0; query < block.queries; query += kLanes) {
      Floats decay = exponentiate(scores.data + query, tensors.drops ? flags.data + query : nullptr,
                                  block.keys, query);
      for (int64_t at = 0; at < depth && !isFirst; ++at)
        store(sums[at] + query, load(sums[at] + query) * decay);
    }
    (isFirst ? setProduct : addProduct)({sums.data, kPitch, depth, block.columns()},
                                        {values, 1, depth}, scores.right(), block.keys);
  }

  /// Turns the `count` scores of a vector of queries into weights that are not yet normalized, and
  /// applies their `gains`, if any. Returns the factor for what earlier blocks have added up.
  MLC_INLINE Floats exponentiate(float *column, const float *gains, int64_t count,
                                 int64_t query) const {
    Floats before = load(largest + query), now = before, total = {};
#pragma unroll 4
    for (int64_t at = 0; at < count * kPitch; at += kPitch)
      now = load(column + at) > now ? load(column + at) : now;
#pragma unroll 2
    for (int64_t at = 0; at < count * kPitch; at += kPitch) {
      Floats weight = exp(load(column + at) - now);
      total += weight;
      store(column + at, gains ? weight * load(gains + at) : weight);
    }
    Floats decay = exp(before - now);
    store(largest + query, now);
    store(totals + query, multiplyAdd(load(totals + query), decay, total));
    return decay;
  }

  ByQuery queries, sums, scores, flags;
  float *keys, *values, *largest, *totals;
};

class Attention : public Plan {
public:
  explicit Attention(const abi::Attention &call) : call(call), threads(teamSize()) {
    Scratch counter;
    Worker(call, counter);
    threadBytes = counter.bytes;
  }

  int64_t scratchBytes() const override { return threads * threadBytes; }

  void run(void *const *buffers, std::byte *memory) override {
    AttentionTensors tensors(call, false, buffers);
    int64_t blocks = divideUp(call.queries, kBlockQueries);
    forEachTask(call.rows * call.heads * blocks, [&](int64_t task, int64_t thread) {
      int64_t head = task / blocks, first = fromBothEnds(task % blocks, blocks) * kBlockQueries;
      Scratch scratch(memory + thread * threadBytes);
      Worker(call, scratch)
          .attend(tensors, {head / call.heads, head % call.heads, first,
                            std::min(kBlockQueries, call.queries - first)});
    });
  }

private:
  abi::Attention call;
  int64_t threads, threadBytes;
};

} // namespace

std::unique_ptr<Plan> planAttention(const abi::LibraryCall &call) {
  return std::make_unique<Attention>(call.attention);
}

MLC_SIMD_END
