#pragma once

#include "kernels/cpu/team.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

namespace mlc::cpu {

/// Like `forEachTask`, for tasks that are long enough to be counted off one by one: a thread that
/// is done with its own run of them takes from the ends of the others'. Cores differ in speed, by
/// design or because they are shared. Make it with the plan, as it allocates.
class BalancedTasks {
public:
  void run(int64_t tasks, const auto &work) {
    int64_t threads = std::min(std::ssize(shares), tasks);
    for (int64_t thread = 0; thread < threads; ++thread)
      shares[thread].left.store({static_cast<int32_t>(tasks * thread / threads),
                                 static_cast<int32_t>(tasks * (thread + 1) / threads)},
                                std::memory_order_relaxed);
    forEachTask(threads, [&](int64_t own, int64_t) {
      for (int64_t offset = 0; offset < threads; ++offset)
        while (std::optional<int64_t> task = shares[(own + offset) % threads].take(offset == 0))
          work(*task, own);
    });
  }

private:
  struct alignas(8) Range {
    int32_t begin, end;
  };

  struct alignas(abi::kAlignment) Share {
    std::atomic<Range> left;

    std::optional<int64_t> take(bool first) {
      for (Range was = left.load(); was.begin < was.end;)
        if (left.compare_exchange_weak(was, first ? Range{was.begin + 1, was.end}
                                                  : Range{was.begin, was.end - 1}))
          return first ? was.begin : was.end - 1;
      return std::nullopt;
    }
  };

  std::vector<Share> shares = std::vector<Share>(teamSize());
};

} // namespace mlc::cpu
