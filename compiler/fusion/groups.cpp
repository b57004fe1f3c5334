// Ops are taken in program order. Each starts as a group of its own, and then tries to merge with
// the groups that produce or also read its operands. A merge moves one group to the other's place,
// which is allowed only if nothing in between depends on it, so the groups stay in a valid order.
#include "compiler/fusion/groups.h"

#include "compiler/fusion/locality.h"
#include "compiler/values_read.h"
#include "dialects/nn/ops.h"

#include <deque>

using namespace mlir;

namespace mlc {
namespace {

constexpr int64_t kMaxOps = 320;
/// More streams than these defeat the prefetchers and run out of address registers.
constexpr size_t kMaxReads = 20, kMaxResults = 14;

struct Node : Group {
  int64_t position = 0;
  int64_t size = 0;
  /// The shape that its loops run over, if other ops can share them.
  std::optional<nn::Shape> domain;
  ArrayRef<int64_t> reducedAxes;
  SmallVector<Node *> consumers;
  Node *mergedInto = nullptr;

  Node *current() {
    Node *node = this;
    while (node->mergedInto)
      node = node->mergedInto;
    return node;
  }
};

class Grouper {
public:
  /// The groups will be cut into tiles along that many leading axes of their results.
  Grouper(const StoragePlan &storage, size_t tiledAxes) : storage(storage), tiledAxes(tiledAxes) {}

  void add(const Chain &chain) {
    Node *node = chain.ops.size() == 1 ? createNode(chain.ops.front()) : createStages(chain);
    SmallVector<Node *> candidates;
    for (auto [value, aligned] : node->reads) {
      if (Node *producer = producerOf(value)) {
        producer->consumers.push_back(node);
        candidates.push_back(producer);
      }
      if (aligned && node->stages.empty())
        if (Node *sibling = std::exchange(lastAlignedReader[value], node))
          candidates.push_back(sibling->current());
      // Reductions also gain from sharing an image that they read through windows, or a stage.
      if (!node->reducedAxes.empty() && (nn::shapeOf(value).size() > 2 || tiledAxes > 0))
        if (Node *sibling = std::exchange(lastReducer[value], node))
          candidates.push_back(sibling->current());
    }
    llvm::sort(candidates, [](Node *a, Node *b) { return a->position > b->position; });
    for (Node *candidate : candidates)
      if (candidate->current() != node->current())
        tryMerge(candidate->current(), node->current());
  }

  std::vector<Group> finish() {
    SmallVector<Node *> live;
    for (Node &node : nodes)
      if (!node.mergedInto)
        live.push_back(&node);
    llvm::stable_sort(live, [](Node *a, Node *b) { return a->position < b->position; });
    std::vector<Group> groups;
    for (Node *node : live)
      groups.push_back(std::move(*node));
    return groups;
  }

private:
  Node *createNode(Operation *op) {
    Node *node = nodeOf[op] = &nodes.emplace_back();
    node->ops = {op};
    node->position = std::ssize(nodes);
    if (storage.roleOf(op) == StoragePlan::Role::Opaque) {
      for (Value value : valuesReadBy(op))
        node->reads.add(value, false);
      // A variable's value is there from the start, so reading it holds nothing up.
      if (node->reads.empty() && !op->hasTrait<OpTrait::IsTerminator>())
        node->position = 0;
      return node;
    }
    node->reads = storage.expressionOf(op).reads;
    node->size = storage.expressionOf(op).ops;
    if (auto reduce = dyn_cast<nn::ReduceOp>(op)) {
      node->domain = nn::shapeOf(reduce.getInput());
      node->reducedAxes = reduce.getAxes();
    } else if (!reduces(op)) {
      node->domain = nn::shapeOf(op->getResult(0));
    }
    return node;
  }

  Node *createStages(const Chain &chain) {
    Grouper stages(storage, chain.tile.size());
    for (Operation *root : chain.ops)
      stages.add({{root}});
    Node *node = &nodes.emplace_back();
    node->ops.assign(chain.ops);
    node->stages = stages.finish();
    node->tile = chain.tile;
    node->position = std::ssize(nodes);
    for (Operation *root : chain.ops) {
      nodeOf[root] = node;
      for (auto [value, aligned] : storage.expressionOf(root).reads)
        if (!llvm::is_contained(chain.ops, sourceOf(value, storage).getDefiningOp()))
          node->reads.add(value, aligned);
    }
    return node;
  }

  Node *producerOf(Value value) const {
    Node *node = nodeOf.lookup(value.getDefiningOp());
    // A chain holds no reshapes, but its stages may read each other through them.
    if (!node)
      node = nodeOf.lookup(sourceOf(value, storage).getDefiningOp());
    return node ? node->current() : nullptr;
  }

  bool canShareLoops(Node *early, Node *late) const {
    if (!early->domain || early->domain != late->domain || early->size + late->size > kMaxOps)
      return false;
    if (!early->reducedAxes.empty() && !late->reducedAxes.empty() &&
        early->reducedAxes != late->reducedAxes)
      return false;
    // Where a tiled axis of the domain is reduced, only other reductions have the same tiles.
    for (auto [reducing, other] : {std::pair(early, late), std::pair(late, early)})
      if (!reducing->reducedAxes.empty() && other->reducedAxes.empty() &&
          std::cmp_less(reducing->reducedAxes.front(), tiledAxes))
        return false;
    size_t buffers = early->reads.size();
    for (auto [value, aligned] : late->reads) {
      if (producerOf(value) != early)
        buffers += early->reads.contains(value) ? 0 : 1;
      else if (!aligned || value.getDefiningOp<nn::ReduceOp>() || sourceOf(value, storage) != value)
        return false;
    }
    return buffers <= kMaxReads && early->ops.size() + late->ops.size() <= kMaxResults;
  }

  void tryMerge(Node *early, Node *late) {
    if (early->position > late->position)
      std::swap(early, late);
    if (!canShareLoops(early, late))
      return;
    bool canSink = llvm::all_of(early->consumers, [&](Node *consumer) {
      consumer = consumer->current();
      return consumer == early || consumer->position >= late->position;
    });
    bool canHoist = llvm::all_of(late->reads, [&](auto read) {
      Node *producer = producerOf(read.first);
      return !producer || producer->position <= early->position;
    });
    if (!canSink && !canHoist)
      return;

    for (auto [value, aligned] : late->reads)
      if (producerOf(value) != early)
        early->reads.add(value, aligned);
    early->ops.append(late->ops);
    early->consumers.append(late->consumers);
    early->size += late->size;
    if (early->reducedAxes.empty())
      early->reducedAxes = late->reducedAxes;
    if (canSink)
      early->position = late->position;
    late->mergedInto = early;
  }

  const StoragePlan &storage;
  size_t tiledAxes;
  std::deque<Node> nodes;
  DenseMap<Operation *, Node *> nodeOf;
  DenseMap<Value, Node *> lastAlignedReader, lastReducer;
};

} // namespace

std::vector<Group> formGroups(ArrayRef<Chain> chains, const StoragePlan &storage) {
  Grouper grouper(storage, 0);
  for (const Chain &chain : chains)
    grouper.add(chain);
  return grouper.finish();
}

} // namespace mlc
