// The scores are found again, a block at a time. Usually a task is a whole head of the key, with
// all the queries that it serves. If those are too few for the threads, each block of queries and
// each block of keys is a task, which finds the scores twice but adds in the same order.
#include "kernels/cpu/attention/blocks.h"
#include "kernels/cpu/attention/multiplier.h"
#include "kernels/cpu/attention/plans.h"
#include "kernels/cpu/balanced_tasks.h"
#include "kernels/cpu/simd_math.h"

#include <algorithm>

MLC_SIMD_BEGIN
namespace {

struct Task {
  int64_t row, keyHead;
  int64_t firstQuery, queryEnd, firstKey, keyEnd;
  bool findsQueryGrad = true, findsKeyGrads = true; ///< The second covers the value.
};

class Worker {
public:
  Worker(const abi::Attention &call, Scratch &scratch)
      : queryColumns(scratch.takeByQuery(call.depth)), queryGrads(scratch.takeByQuery(call.depth)),
        outputGradColumns(scratch.takeByQuery(call.valueDepth)),
        weights(scratch.takeByQuery(kBlockKeys)), scoreGrads(scratch.takeByQuery(kBlockKeys)),
        flags(scratch.takeByQuery(kBlockKeys)), queries(scratch.take(kBlockQueries * call.depth)),
        outputGrads(scratch.take(kBlockQueries * call.valueDepth)),
        keys(scratch.take(kBlockKeys * call.depth)), largest(scratch.take(kBlockQueries)),
        shares(scratch.take(kBlockQueries)), means(scratch.take(kBlockQueries)),
        slopes(scratch.take(kBlockQueries)) {}

  void run(const AttentionTensors &tensors, const Task &task) {
    if (task.findsKeyGrads)
      for (const Heads &heads : {tensors.grad.key, tensors.grad.value})
        clear(heads.of(task.row, task.keyHead).from(task.firstKey, task.keyEnd - task.firstKey));
    int64_t group = tensors.groupSize();
    for (int64_t head = task.keyHead * group; head < (task.keyHead + 1) * group; ++head)
      for (int64_t first = task.firstQuery; first < task.queryEnd; first += kBlockQueries)
        addQueries(tensors, task, {tensors, task.row, head, first, task.queryEnd});
  }

private:
  void addQueries(const AttentionTensors &tensors, const Task &task, Block block) {
    int64_t end = block.row < *tensors.validRows ? task.keyEnd : 0;
    if (tensors.ignoresFuture())
      end = std::min(end, block.firstQuery + block.queries);
    if (end <= task.firstKey) {
      if (task.findsQueryGrad)
        clear(block.queriesIn(tensors.grad.query));
      return;
    }
    Block next = block.inNextHead(tensors);
    multiplier.expect({next.queriesIn(tensors.in.query), next.queriesIn(tensors.outputGrad),
                       next.queriesIn(tensors.output), next.keysIn(tensors.in.key),
                       next.keysIn(tensors.in.value), next.keysIn(tensors.grad.key),
                       next.keysIn(tensors.grad.value), next.queriesIn(tensors.grad.query)});
    packQueries(tensors, block);
    for (block.firstKey = task.firstKey; block.firstKey < end; block.firstKey += kBlockKeys) {
      block.keys = std::min(kBlockKeys, end - block.firstKey);
      addBlock(tensors, task, block);
    }
    if (task.findsQueryGrad) {
      std::fill_n(slopes, block.queries, tensors.scale);
      unpackColumns(queryGrads, slopes, block.queriesIn(tensors.grad.query));
    }
  }

  void packQueries(const AttentionTensors &tensors, const Block &block) const {
    int64_t depth = tensors.depth, valueDepth = tensors.valueDepth;
    pack(block.queriesIn(tensors.in.query), tensors.scale, queries);
    pack(block.queriesIn(tensors.outputGrad), 1, outputGrads);
    packColumns({queries, depth, block.queries, depth}, 1, queryColumns);
    packColumns({outputGrads, valueDepth, block.queries, valueDepth}, 1, outputGradColumns);

    Steps output = block.queriesIn(tensors.output);
    const Statistics *statistics = tensors.statisticsOf(block.row, block.head) + block.firstQuery;
    for (int64_t query = 0; query < block.columns(); ++query) {
      bool isValid = query < block.queries;
      largest[query] = isValid ? statistics[query].largest : 0;
      shares[query] = isValid ? statistics[query].share : 0;
      slopes[query] = tensors.isAllReplaced(largest[query]) ? 0 : shares[query];
      means[query] = isValid ? dot(output[query], outputGrads + query * valueDepth, valueDepth) : 0;
    }
  }

  static float dot(const float *left, const float *right, int64_t count) {
    Floats sums = {};
    for (int64_t at = 0; at < count; at += kLanes)
      sums = multiplyAdd(load(left + at, count - at), load(right + at, count - at), sums);
    float lanes[kLanes];
    store(lanes, sums);
#pragma unroll
    for (int half = kLanes / 2; half > 0; half /= 2)
#pragma unroll
      for (int lane = 0; lane < half; ++lane)
        lanes[lane] += lanes[lane + half];
    return lanes[0];
  }

  void addBlock(const AttentionTensors &tensors, const Task &task, const Block &block) {
    int64_t depth = tensors.depth, valueDepth = tensors.valueDepth, columns = block.columns();
    pack(block.keysIn(tensors.in.key), 1, keys);
    Steps values = block.keysIn(tensors.in.value);
    multiplier.multiply(weights.part(block.keys, columns), false, {keys, depth},
                        queryColumns.matrix(), depth);
    maskScores(tensors, block, weights, flags);
    multiplier.multiply(scoreGrads.part(block.keys, columns), false, {values.data, values.stride},
                        outputGradColumns.matrix(), valueDepth);
    if (tensors.drops) {
      packFlags(tensors.kept, block, tensors.gain, flags);
      differentiateSoftmax<true>(block);
    } else {
      differentiateSoftmax<false>(block);
    }

    if (task.findsKeyGrads) {
      multiplier.multiply(block.keysIn(tensors.grad.value), true, weights.matrix(),
                          {outputGrads, valueDepth}, block.queries);
      multiplier.multiply(block.keysIn(tensors.grad.key), true, scoreGrads.matrix(),
                          {queries, depth}, block.queries);
    }
    if (task.findsQueryGrad)
      multiplier.multiply(queryGrads.part(depth, columns), block.firstKey > 0, {keys, 1, depth},
                          scoreGrads.matrix(), block.keys);
  }

  /// Turns the scores into weights, and the weights' gradients into those of the scores.
  template <bool Drops>
  void differentiateSoftmax(const Block &block) const {
    float *weight = weights.data, *gradient = scoreGrads.data, *gain = flags.data;
    for (int64_t query = 0, end = block.keys * kPitch; query < block.queries; query += kLanes) {
      Floats top = load(largest + query), share = load(shares + query);
      Floats mean = load(means + query), slope = load(slopes + query);
      for (int64_t first = query; first < end; first += kGroupKeys * kPitch) {
        Floats powers[kGroupKeys];
#pragma unroll
        for (int key = 0; key < kGroupKeys; ++key)
          powers[key] = load(weight + first + key * kPitch) - top;
        expEach(powers);
#pragma unroll
        for (int key = 0; key < kGroupKeys; ++key) {
          int64_t at = first + key * kPitch;
          Floats factor = Drops ? load(gain + at) : splat(1);
          store(weight + at, powers[key] * (factor * share));
          store(gradient + at, (load(gradient + at) * factor - mean) * slope * powers[key]);
        }
      }
    }
  }

  ByQuery queryColumns, queryGrads, outputGradColumns, weights, scoreGrads, flags;
  float *queries, *outputGrads, *keys;
  /// For each query. A mean is that of the weights' gradients, by the weights. A slope is the
  /// share, or 0 if the scores get no gradient.
  float *largest, *shares, *means, *slopes;
  Multiplier multiplier;
};

class AttentionGrad : public Plan {
public:
  explicit AttentionGrad(const abi::Attention &call)
      : call(call), threads(teamSize()), queryBlocks(divideUp(call.queries, kBlockQueries)),
        keyBlocks(divideUp(call.keys, kBlockKeys)), keyHeads(call.rows * call.keyHeads) {
    threadBytes = Scratch::bytesFor<Worker>(call);
  }

  int64_t scratchBytes() const override { return threads * threadBytes; }

  void run(void *const *buffers, std::byte *memory) override {
    AttentionTensors tensors(call, true, buffers);
    auto runTasks = [&](int64_t blocks, auto narrow) {
      tasks.run(keyHeads * blocks, [&](int64_t index, int64_t thread) {
        int64_t head = index / blocks;
        Task task{head / call.keyHeads, head % call.keyHeads, 0, call.queries, 0, call.keys};
        narrow(task, fromBothEnds(index % blocks, blocks));
        Scratch scratch(memory + thread * threadBytes);
        Worker(call, scratch).run(tensors, task);
      });
    };
    if (!paysToSplitHeads())
      return runTasks(1, [](Task &, int64_t) {});
    runTasks(queryBlocks, [](Task &task, int64_t block) {
      task.firstQuery = block * kBlockQueries;
      task.queryEnd = std::min(task.queryEnd, task.firstQuery + kBlockQueries);
      task.findsKeyGrads = false;
    });
    runTasks(keyBlocks, [](Task &task, int64_t block) {
      task.firstKey = block * kBlockKeys;
      task.keyEnd = std::min(task.keyEnd, task.firstKey + kBlockKeys);
      task.findsQueryGrad = false;
    });
  }

private:
  /// Counts the busiest thread's products: 5 for a block, or 3 for its queries and 4 for its keys.
  bool paysToSplitHeads() const {
    auto most = [&](int64_t blocks) { return divideUp(keyHeads * blocks, threads); };
    return 3 * most(queryBlocks) * keyBlocks + 4 * most(keyBlocks) * queryBlocks <
           5 * most(1) * queryBlocks * keyBlocks;
  }

  abi::Attention call;
  BalancedTasks tasks;
  int64_t threads, queryBlocks, keyBlocks, keyHeads, threadBytes;
};

} // namespace

std::unique_ptr<Plan> planAttentionGrad(const abi::LibraryCall &call) {
  return std::make_unique<AttentionGrad>(call.attention);
}

MLC_SIMD_END
