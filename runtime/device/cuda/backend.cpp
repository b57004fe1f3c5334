#include "runtime/device/cuda/backend.h"

#include "runtime/device/cuda/collectives.h"
#include "runtime/device/cuda/cuda_device.h"
#include "runtime/device/cuda/sharing.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <numeric>
#include <set>

namespace mlc::cuda {
namespace {

/// Also says how many each task has.
std::vector<GpuInfo> chooseGpus(const abi::Schedule &schedule, const DeviceOptions &options,
                                std::vector<int64_t> &counts) {
  Probe probe = probeGpus(options.devices);
  std::vector<GpuInfo> &gpus = probe.gpus;
  if (gpus.empty())
    throw std::runtime_error(probe.whyNone);
  if (probe.areNamed && std::ssize(gpus) > schedule.replicas)
    throw InputError(std::format("--devices names {0} GPUs, but the model was compiled for {1}; "
                                 "name fewer, or compile it with --replicas {0}",
                                 gpus.size(), formatCount(schedule.replicas, "replica")));
  counts = options.cluster ? shareGpus(*options.cluster, gpus, schedule.replicas)
                           : std::vector{std::min(std::ssize(gpus), schedule.replicas)};
  gpus.resize(std::min<int64_t>(std::ssize(gpus), schedule.replicas));
  if (options.threads > 0 && options.threads < std::ssize(gpus))
    throw InputError(std::format("--threads {} is too few: each of the {} GPUs needs a thread; "
                                 "leave it out, or name fewer GPUs with --devices",
                                 options.threads, gpus.size()));

  bool usesBf16 = std::ranges::any_of(schedule.libraryCalls, [](const abi::LibraryCall &call) {
    return call.factorType == abi::DType::BF16 || call.resultType == abi::DType::BF16;
  });
  for (const GpuInfo &gpu : gpus)
    if (usesBf16 && gpu.arch < abi::kOldestGpuWithBf16)
      throw std::runtime_error(std::format(
          "{} cannot multiply bfloat16: it is sm_{}, and that needs sm_{} (the A100) or later; "
          "compile the model with --precision float32",
          gpu.label(), gpu.arch, abi::kOldestGpuWithBf16));
  return gpus;
}

/// Opens those that the job needs, and says which they are.
std::string openLibraries(const abi::Schedule &schedule, size_t gpus) {
  std::set<Component> needed = {Component::Driver};
  for (const abi::LibraryCall &call : schedule.libraryCalls) {
    if (call.isOnRows() || call.attends())
      continue;
    // cuDNN opens it too, but by its bare name, and so finds only one that is open or beside it.
    needed.insert(Component::CublasLt);
    if (call.kind != abi::LibraryCall::Kind::Matmul && !call.recurs())
      needed.insert(Component::Cudnn);
  }
  if (gpus > 1)
    needed.insert(Component::Nccl);

  std::string text, folder;
  for (Component component : needed) {
    SharedLibrary library(component);
    std::string own = std::filesystem::path(library.path()).parent_path();
    if (!text.empty())
      text += own == folder ? ", " : " from " + folder + "; ";
    text += library.nameAndVersion();
    folder = own;
  }
  return "using " + text + " from " + folder;
}

/// "running 3 replicas on gpu:0, gpu:1 (Tesla T4)"
std::string describeBinding(int64_t replicas, std::span<const GpuInfo> gpus) {
  std::string text = "running " + formatCount(replicas, "replica") + " on ";
  for (size_t i = 0; i + 1 < gpus.size(); ++i)
    text += gpus[i].name == gpus[i + 1].name ? std::format("gpu:{}, ", gpus[i].index)
                                             : gpus[i].label() + ", ";
  return text + gpus.back().label();
}

} // namespace

std::vector<Binding> bindRanks(const abi::Image &image, const abi::Schedule &schedule,
                               std::span<const GpuInfo> gpus, const Ranks &ranks,
                               double timeoutSeconds) {
  std::shared_ptr<Communicator::Team> team;
  std::optional<Deadline> deadline;
  if (ranks.replicas.size() > 1) {
    team.reset(new Communicator::Team{ranks, static_cast<int>(gpus.size())});
    deadline = {timeoutSeconds,
                std::format("a collective is stuck: the GPUs have waited {} s for each other; "
                            "NCCL_DEBUG=INFO may show why, and NCCL_P2P_DISABLE=1 cures a faulty "
                            "link; if a step really takes that long, raise --timeout",
                            timeoutSeconds)};
  }

  std::vector<Binding> bindings;
  int rank = ranks.first;
  for (const GpuInfo &info : gpus) {
    auto gpu =
        std::make_unique<Gpu>(info, team ? std::make_unique<Communicator>(team, rank) : nullptr);
    ReplicaRange replicas = ranks.replicas[rank++];
    std::unique_ptr<Collectives> collectives = createCollectives(*gpu, schedule, replicas);
    bindings.push_back({replicas, createDevice(std::move(gpu), image, schedule, replicas.count),
                        std::move(collectives), deadline});
  }
  return bindings;
}

Backend backend(const DeviceOptions &options) {
  return [options](const abi::Image &image, const abi::Schedule &schedule) {
    cluster::Cluster *cluster = options.cluster;
    std::vector<int64_t> counts;
    std::vector<GpuInfo> gpus = chooseGpus(schedule, options, counts);
    Ranks ranks{divideReplicas(schedule.replicas, std::reduce(counts.begin(), counts.end()))};
    if (cluster) {
      ranks.first = static_cast<int>(std::reduce(counts.begin(), counts.begin() + cluster->rank()));
      ranks.anyProcessHasSeveral = std::ranges::max(counts) > 1;
      // NCCL would listen on a network of its own choice, and on a port for its diagnostics.
      setenv("NCCL_SOCKET_IFNAME", ("=" + cluster->networkInterface()).c_str(), /*overwrite=*/0);
      setenv("NCCL_RAS_ENABLE", "0", /*overwrite=*/0);
    }
    std::string libraries = openLibraries(schedule, ranks.replicas.size());
    int64_t replicas = 0;
    for (ReplicaRange range : std::span(ranks.replicas).subspan(ranks.first, gpus.size()))
      replicas += range.count;
    options.note(describeBinding(replicas, gpus));
    options.note(libraries);

    RendezvousId &id = ranks.rendezvous;
    if (ranks.replicas.size() > 1 && ranks.first == 0)
      id = createRendezvous();
    if (cluster)
      cluster->allGather({id.begin(), id.end()}).front().copy(id.data(), id.size());
    return bindRanks(image, schedule, gpus, ranks,
                     options.timeoutSeconds.value_or(cluster ? cluster->timeoutSeconds()
                                                             : cluster::kDefaultTimeoutSeconds));
  };
}

} // namespace mlc::cuda

extern "C" const mlc::abi::BackendFactory mlc_cuda_backend = {mlc::cuda::backend};
