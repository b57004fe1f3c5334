// Roots are taken in program order, and gathered in *clusters*. A cluster's level is above that of
// all that it depends on. So clusters of one level never depend on each other, and may always be
// merged; a root that cannot join the highest of those that it needs begins the next level.
#include "compiler/fusion/chains.h"

#include "compiler/fusion/homes.h"
#include "compiler/fusion/locality.h"
#include "dialects/dist/ops.h"
#include "dialects/nn/ops.h"

#include <deque>

using namespace mlir;

namespace mlc {
namespace {

/// These bound a kernel's code and its parameters.
constexpr size_t kMaxRoots = 48, kMaxBuffers = 240;

/// An earlier root that a root must follow.
struct Need {
  Operation *root;
  size_t sharedAxes;
  bool isSameLoop; ///< Whether one loop nest could do both.
};

struct Cluster {
  SmallVector<Operation *> roots;
  nn::Shape rows;
  int64_t level = 0;
  size_t buffers = 0;
  bool canGrow = true, needsStages = false;
};

/// No work is behind such an op, so kernels may reach across it.
bool isFree(Operation *op) {
  return isa<nn::ReadOp, nn::AssignOp, nn::ConstantOp, nn::ReshapeOp, dist::UploadOp,
             dist::DownloadOp, dist::ReplicaOp>(op);
}

/// Clusters the roots between two pieces of other work.
class Clusterer {
public:
  Clusterer(const StoragePlan &storage, Worker worker) : storage(storage), worker(worker) {}

  void add(Operation *root) {
    std::optional<SharedAxes> shared = sharedAxesOf(root, storage);
    clusterOf[root] =
        &clusters.emplace_back(Cluster{.roots = {root},
                                       .rows = nn::shapeOf(root->getResult(0)),
                                       .buffers = storage.expressionOf(root).reads.size() + 1,
                                       .canGrow = shared.has_value()});
    SmallVector<Need> siblings = findNeeds(root, shared.value_or(SharedAxes()));

    int64_t highest = 0;
    for (const Need &need : needs[root])
      highest = std::max(highest, clusterOf[need.root]->level);
    SetVector<Cluster *> joined;
    for (const Need &need : needs[root])
      if (clusterOf[need.root]->level == highest)
        joined.insert(clusterOf[need.root]);
    joined.insert(clusterOf[root]);
    if (joined.size() > 1 && !tryMerge(joined.getArrayRef(), SIZE_MAX))
      clusterOf[root]->level = highest + 1;

    for (const Need &other : llvm::concat<const Need>(needs[root], siblings))
      if (clusterOf[other.root] != clusterOf[root] && other.sharedAxes > 0)
        tryMerge({clusterOf[other.root], clusterOf[root]}, other.sharedAxes);
  }

  /// Appends the chain of `op`, after those that it needs.
  void emit(Operation *op, std::vector<Chain> &chains, DenseSet<Operation *> &emitted) const {
    if (emitted.contains(op))
      return;
    Chain chain{{op}};
    if (Cluster *cluster = clusterOf.lookup(op); cluster && cluster->needsStages)
      if (RowWork work{cluster->roots, cluster->rows}; isWorthStaging(work, worker, storage))
        chain = {cluster->roots, chooseTile(work, worker)};
    llvm::sort(chain.ops, std::mem_fn(&Operation::isBeforeInBlock));
    emitted.insert_range(chain.ops);

    auto emitProducer = [&](Value value) {
      Operation *producer = value.getDefiningOp();
      if (producer && producer->getBlock() == op->getBlock() &&
          !llvm::is_contained(chain.ops, sourceOf(value, storage).getDefiningOp()))
        emit(producer, chains, emitted);
    };
    for (Operation *member : chain.ops) {
      if (!clusterOf.contains(member)) {
        llvm::for_each(member->getOperands(), emitProducer);
        continue;
      }
      llvm::for_each(llvm::make_first_range(storage.expressionOf(member).reads), emitProducer);
      for (const Need &need : needs.at(member))
        emit(need.root, chains, emitted);
    }
    chains.push_back(std::move(chain));
  }

private:
  /// Returns the roots that last read the same rows as this one, which would find them in cache.
  SmallVector<Need> findNeeds(Operation *root, const SharedAxes &shared) {
    SmallVector<Need> found, siblings;
    // A variable can be updated in place only after all have read it.
    for (Home home : destinationsOf(root))
      found.append(readers[home]);
    for (auto [value, aligned] : storage.expressionOf(root).reads) {
      Value source = sourceOf(value, storage);
      size_t axes =
          std::min(shared.lookup(value), commonStart(nn::shapeOf(value), nn::shapeOf(source)));
      if (Operation *producer = source.getDefiningOp(); clusterOf.contains(producer))
        found.push_back({producer, axes, aligned && source == value && !reduces(producer)});
      Need reader{root, axes, true};
      if (Home home = homeOf(value))
        readers[home].push_back(reader);
      if (worker == Worker::Core && aligned && axes > 0)
        if (Need last = std::exchange(lastReader[source], reader); last.root)
          siblings.push_back({last.root, std::min(axes, last.sharedAxes), true});
    }
    for (const Need &need : found)
      followers[need.root].push_back(root);
    needs[root] = std::move(found);
    return siblings;
  }

  bool tryMerge(ArrayRef<Cluster *> parts, size_t axes) {
    Cluster merged{.rows = parts.front()->rows};
    for (Cluster *part : parts) {
      merged.roots.append(part->roots);
      merged.level = std::max(merged.level, part->level);
      merged.buffers += part->buffers;
      merged.needsStages |= part->needsStages;
      axes = std::min(axes, commonStart(merged.rows, part->rows));
      if (!part->canGrow || merged.roots.size() > kMaxRoots || merged.buffers > kMaxBuffers)
        return false;
    }
    auto isInside = [&](Operation *root) { return llvm::is_contained(parts, clusterOf[root]); };
    for (Operation *root : merged.roots) {
      for (const Need &need : needs[root]) {
        if (isInside(need.root)) {
          axes = std::min(axes, need.sharedAxes);
          merged.needsStages |= !need.isSameLoop;
        }
      }
      for (Operation *follower : followers[root])
        if (!isInside(follower) && clusterOf[follower]->level <= merged.level)
          return false;
    }
    merged.rows.truncate(axes);
    if (!fitsWorker({merged.roots, merged.rows}, worker))
      return false;
    for (Operation *root : merged.roots)
      clusterOf[root] = parts.front();
    *parts.front() = std::move(merged);
    return true;
  }

  const StoragePlan &storage;
  Worker worker;
  std::deque<Cluster> clusters;
  DenseMap<Operation *, Cluster *> clusterOf;
  DenseMap<Operation *, SmallVector<Need>> needs;
  DenseMap<Operation *, SmallVector<Operation *>> followers;
  DenseMap<Home, SmallVector<Need>> readers;
  DenseMap<Value, Need> lastReader;
};

} // namespace

std::vector<Chain> formChains(Block &block, const StoragePlan &storage, Worker worker) {
  std::vector<Chain> chains;
  DenseSet<Operation *> emitted;
  SmallVector<Operation *> waiting;
  for (Operation &op : block) {
    StoragePlan::Role role = storage.roleOf(&op);
    if (role == StoragePlan::Role::Inlined)
      continue;
    if (role == StoragePlan::Role::Root || isFree(&op)) {
      waiting.push_back(&op);
      continue;
    }
    if (!waiting.empty()) {
      Clusterer clusterer(storage, worker);
      for (Operation *earlier : waiting)
        if (storage.roleOf(earlier) == StoragePlan::Role::Root)
          clusterer.add(earlier);
      for (Operation *earlier : std::exchange(waiting, {}))
        clusterer.emit(earlier, chains, emitted);
    }
    emitted.insert(&op);
    chains.push_back({{&op}});
  }
  return chains;
}

} // namespace mlc
