// A tensor's price is the work that dropping it would cause: its recipe, those of its missing
// operands, and those of the dropped tensors that were to be made from it. So prices rise beside a
// gap, and the tensors that are kept end up spread along a deep network. This is the idea of
// Dynamic Tensor Rematerialization, but the time of every use is known here.
#include "compiler/memory/eviction.h"

#include "llvm/ADT/SetVector.h"

#include <cmath>
#include <numeric>
#include <queue>
#include <set>

namespace mlc {
namespace {

constexpr int kNever = std::numeric_limits<int>::max();
constexpr double kUnaffordable = std::numeric_limits<double>::infinity();
/// An operand that is this many times as small as a dropped tensor is kept, and not computed again.
constexpr int64_t kSmallRatio = 8;

class Player {
public:
  Player(const Dataflow &flow, int64_t budget)
      : flow(flow), budget(budget), states(flow.tensors.size()) {}

  std::optional<Replay> play() {
    for (; now < flow.length; ++now) {
      std::set<int> pending = lockOperands(now);
      for (int step : inOrderOfResults(pending))
        run(step);
      run(now);
      if (std::ssize(replay.sequence) - now > 2 * int64_t{flow.length})
        return std::nullopt;
    }
    return std::move(replay);
  }

private:
  struct State {
    bool isLive = false;
    bool isKept = false; ///< It outlives its last use while dropped tensors depend on it.
    int locks = 0;       ///< The steps about to run that read it.
    int wantedUntil = 0; ///< No dropped tensor needs it after this time.
    int version = 0;     ///< Of its current offer.
  };
  /// What dropping a tensor would lead to.
  struct Drop {
    double price = kUnaffordable;
    int neededAt = kNever;
    llvm::SmallVector<int> repeated, kept; ///< Among all that it is computed from.
  };
  using Offer = std::tuple<double, int, int>; // A price, a tensor and a version.

  const Dataflow::Step &recipeOf(int tensor) const {
    return flow.steps[*flow.tensors[tensor].recipe];
  }

  int nextUse(int tensor) const {
    const auto &uses = flow.tensors[tensor].uses;
    const int *next = llvm::upper_bound(uses, now);
    return next == uses.end() ? kNever : *next;
  }

  void setLive(int tensor, bool isLive) {
    if (std::exchange(states[tensor].isLive, isLive) != isLive)
      liveBytes += isLive ? flow.tensors[tensor].bytes : -flow.tensors[tensor].bytes;
  }

  /// Returns the steps that must be repeated before `step`, and locks their operands too.
  std::set<int> lockOperands(int step) {
    std::set<int> pending;
    for (llvm::SmallVector<int> open{step}; !open.empty();)
      for (int read : flow.steps[open.pop_back_val()].reads) {
        ++states[read].locks;
        std::optional<int> recipe = flow.tensors[read].recipe;
        if (!recipe)
          setLive(read, true);
        else if (!states[read].isLive && pending.insert(*recipe).second)
          open.push_back(*recipe);
      }
    return pending;
  }

  /// Tensors are numbered in the order in which the function computes them.
  llvm::SmallVector<int> inOrderOfResults(const std::set<int> &steps) const {
    auto sorted = llvm::to_vector(steps);
    std::ranges::sort(sorted, {}, [&](int step) { return flow.steps[step].writes.front(); });
    return sorted;
  }

  void run(int index) {
    const Dataflow::Step &step = flow.steps[index];
    for (int write : step.writes) {
      setLive(write, true);
      states[write].isKept = index != now;
      ++states[write].locks;
    }
    makeRoom();
    replay.sequence.push_back(index);
    replay.peakBytes = std::max(replay.peakBytes, liveBytes);
    for (int tensor : llvm::concat<const int>(step.reads, step.writes))
      if (--states[tensor].locks == 0)
        release(tensor);
  }

  /// Frees it, or offers it at a price that is no higher than the true one.
  void release(int tensor) {
    int neededAt = nextUse(tensor);
    if (neededAt == kNever && states[tensor].isKept)
      neededAt = dependentsOf(tensor).second;
    if (neededAt == kNever)
      setLive(tensor, false);
    else if (flow.tensors[tensor].recipe)
      offers.emplace(price(recipeOf(tensor).cost, flow.tensors[tensor].bytes, neededAt), tensor,
                     ++states[tensor].version);
  }

  /// Memory that is needed again soon is worth less.
  double price(double cost, int64_t bytes, int neededAt) const {
    return cost / static_cast<double>(bytes) / std::sqrt(neededAt - now);
  }

  /// The cost of the missing tensors that are to be made from `tensor`, and their first use.
  std::pair<double, int> dependentsOf(int tensor) const {
    double cost = 0;
    int neededAt = kNever;
    llvm::SmallSetVector<int, 16> found;
    found.insert(tensor);
    for (size_t next = 0; next < found.size(); ++next)
      for (int derived : flow.tensors[found[next]].derived)
        if (!states[derived].isLive && states[derived].wantedUntil > now && found.insert(derived)) {
          cost += recipeOf(derived).cost;
          neededAt = std::min(neededAt, nextUse(derived));
        }
    return {cost, neededAt};
  }

  Drop consider(int tensor) const {
    auto [cost, firstDependent] = dependentsOf(tensor);
    Drop drop{.neededAt = std::min(firstDependent, nextUse(tensor)), .repeated = {tensor}};
    if (drop.neededAt == kNever)
      return {.price = 0};
    int64_t bytes = flow.tensors[tensor].bytes, freed = bytes;
    llvm::SmallDenseSet<int, 16> seenSteps, seen;
    for (size_t next = 0; next < drop.repeated.size(); ++next) {
      if (!seenSteps.insert(*flow.tensors[drop.repeated[next]].recipe).second)
        continue;
      const Dataflow::Step &recipe = recipeOf(drop.repeated[next]);
      cost += recipe.cost;
      for (int read : recipe.reads) {
        if (!seen.insert(read).second)
          continue;
        const Dataflow::Tensor &operand = flow.tensors[read];
        const State &state = states[read];
        int until = std::max(operand.uses.back(), state.isKept ? state.wantedUntil : 0);
        bool stays = state.isLive && until >= std::midpoint(now, drop.neededAt);
        bool keeps = stays || !operand.recipe || operand.bytes * kSmallRatio <= bytes;
        (keeps ? drop.kept : drop.repeated).push_back(read);
        freed -= keeps && !stays ? operand.bytes : 0;
      }
    }
    if (freed > 0)
      drop.price = price(cost, freed, drop.neededAt);
    return drop;
  }

  /// Prices mostly rise, so an offer is checked only when it has become the lowest.
  void makeRoom() {
    while (liveBytes > budget && !offers.empty()) {
      auto [offered, tensor, version] = offers.top();
      offers.pop();
      const State &state = states[tensor];
      if (version != state.version || !state.isLive || state.locks > 0)
        continue;
      Drop drop = consider(tensor);
      if (drop.price <= offered)
        apply(tensor, drop);
      else if (drop.price != kUnaffordable)
        offers.emplace(drop.price, tensor, version);
    }
  }

  void apply(int tensor, const Drop &drop) {
    setLive(tensor, false);
    int until = std::max(states[tensor].wantedUntil, drop.neededAt);
    for (int source : llvm::concat<const int>(drop.repeated, drop.kept))
      states[source].wantedUntil = std::max(states[source].wantedUntil, until);
    for (int source : drop.kept) {
      states[source].isKept = true;
      setLive(source, true);
    }
  }

  const Dataflow &flow;
  int64_t budget, liveBytes = 0;
  int now = 0;
  std::vector<State> states;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  Replay replay;
};

} // namespace

std::optional<Replay> replayWithin(const Dataflow &flow, int64_t budget) {
  return Player(flow, budget).play();
}

} // namespace mlc
