#include "runtime/device/cuda/sharing.h"

#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <numeric>

namespace mlc::cuda {

std::vector<int64_t> shareGpus(cluster::Cluster &cluster, std::vector<GpuInfo> &gpus,
                               int64_t most) {
  // NCCL takes processes that differ in this for different hosts, and so lets them share a GPU.
  const char *host = std::getenv("NCCL_HOSTID");
  std::string own = std::format("{} {} ", gpus.size(), host ? host : "");
  for (const GpuInfo &gpu : gpus)
    own += gpu.uuid;
  std::vector<std::string> views = cluster.allGather(own);

  std::vector<int64_t> counts;
  for (auto view = views.begin(); view != views.end(); ++view) {
    int rank = static_cast<int>(counts.size());
    int64_t seen = std::stoll(*view), sharers = std::ranges::count(views, *view);
    if (seen > 0 && seen < sharers)
      throw InputError(std::format("{} tasks see the same {}, and each needs one of its own; start "
                                   "fewer on the host of {}",
                                   sharers, formatCount(seen, "GPU"), cluster.nameOf(rank)));
    int64_t localRank = std::count(views.begin(), view, *view), first = seen * localRank / sharers;
    counts.push_back(seen * (localRank + 1) / sharers - first);
    if (rank == cluster.rank())
      gpus.erase(gpus.begin(), gpus.begin() + first);
  }
  for (int64_t total = std::reduce(counts.begin(), counts.end());
       total > std::max<int64_t>(most, cluster.size()); --total)
    --*std::max_element(counts.rbegin(), counts.rend());
  gpus.resize(counts[cluster.rank()]);
  return counts;
}

} // namespace mlc::cuda
