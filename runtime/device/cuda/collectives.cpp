#include "runtime/device/cuda/collectives.h"

#include "runtime/device/cuda/combine.h"
#include "runtime/device/cuda/module.h"
#include "runtime/device/trial_sum.h"

#include <map>

namespace mlc::cuda {
namespace {

using abi::DType;
using Kind = abi::Collective::Kind;

constexpr const char *kPtx =
#include "runtime/device/cuda/combine.ptx.inc"
    ;

class GpuCollectives : public Collectives {
public:
  GpuCollectives(Gpu &gpu, const abi::Schedule &schedule, ReplicaRange replicas)
      : gpu(gpu), communicator(gpu.communicator.get()), schedule(schedule), replicas(replicas) {}

  void connect() override {
    gpu.within([&] {
      stream = communicator ? gpu.createStream(/*urgent=*/true) : gpu.compute;
      if (schedule.replicas > 1)
        loadKernels();
      if (!communicator)
        return;
      forked = gpu.createEvent();
      while (ended.size() < schedule.collectives.size())
        ended.push_back(gpu.createEvent());
      std::byte *trial = gpu.allocate(kTrialBytes);
      communicator->meet();
      communicator->connect();
      sumKnownValues(trial);
    });
  }

  void start(int64_t index, std::span<void *const> buffers) override {
    if (gpu.recording)
      return gpu.recording->addEager(
          [this, index, kept = std::vector(buffers.begin(), buffers.end())] {
            start(index, kept);
          });
    gpu.joinBranches();
    const abi::Collective &collective = schedule.collectives[index];
    auto exchange = [&] {
      collective.kind == Kind::Gather ? gather(collective, buffers) : reduce(collective, buffers);
    };
    if (!communicator)
      return exchange();
    follow(stream, gpu.compute, forked);
    gpu.isWarmingUp ? inIsolation(exchange) : exchange();
    check(driver().cuEventRecord(ended[index], stream), "record an event");
  }

  void wait(int64_t index) override {
    if (gpu.recording)
      return gpu.recording->addEager([this, index] { wait(index); });
    if (!communicator)
      return;
    gpu.joinBranches();
    check(driver().cuStreamWaitEvent(gpu.compute, ended[index], 0), "wait for an event");
  }

  void abort() noexcept override {
    if (communicator)
      communicator->abort();
  }

private:
  void loadKernels() {
    const Module &module = gpu.keep(std::make_unique<Module>(kPtx));
    combiners = {{DType::F32, module.kernel("combine_f32")},
                 {DType::F64, module.kernel("combine_f64")},
                 {DType::I32, module.kernel("combine_i32")},
                 {DType::I64, module.kernel("combine_i64")}};
    reorderers = {{DType::F32, module.kernel("reorder_f32")},
                  {DType::F64, module.kernel("reorder_f64")}};
  }

  /// Runs a collective while the process does nothing else. Loading a kernel or allocating may wait
  /// for a peer's GPU, which would never end if that were waiting for this one.
  template <typename Exchange>
  void inIsolation(Exchange exchange) {
    communicator->meet();
    exchange();
    gpu.await(stream);
    communicator->meet();
  }

  void sumKnownValues(std::byte *buffer) {
    std::vector<uint32_t> values = trialValues(replicas);
    gpu.upload(buffer, values.data(), kTrialBytes);
    inIsolation(
        [&] { communicator->allReduce(stream, buffer, kTrialCount, DType::I32, Kind::Sum); });
    gpu.download(values.data(), buffer, kTrialBytes);
    if (!isTrialSum(values, communicator->ranks().replicas))
      throw DriverError("a test sum over the GPUs came back wrong, so their interconnect "
                        "corrupts data; try NCCL_P2P_DISABLE=1, or turn off the IOMMU or ACS");
  }

  void reduce(const abi::Collective &collective, std::span<void *const> buffers) {
    int64_t bytes = collective.bytes.front(), count = bytes / abi::byteSize(collective.dtype);
    void *total = buffers.front();
    for (void *other : buffers.subspan(1))
      combiners.at(collective.dtype)(stream, blocksFor(divideUp(bytes, kCombinedBytes)), total,
                                     other, count, toReduction(collective.kind));
    if (communicator && count > 0)
      reduceAcrossGpus(total, count, collective.dtype, collective.kind);
    for (void *other : buffers.subspan(1))
      copyOnGpu(stream, other, total, bytes);
  }

  /// NCCL's maximum and minimum drop a NaN, so for those it gets floats as integers.
  void reduceAcrossGpus(void *total, int64_t count, DType dtype, Kind kind) {
    if (kind == Kind::Sum || !reorderers.contains(dtype))
      return communicator->allReduce(stream, total, count, dtype, kind);
    const Kernel &reorder = reorderers.at(dtype);
    reorder(stream, blocksFor(count), total, count, toReduction(kind));
    communicator->allReduce(stream, total, count, dtype == DType::F32 ? DType::I32 : DType::I64,
                            kind);
    reorder(stream, blocksFor(count), total, count, kSum);
  }

  /// The first replica's targets are filled, and then copied to the others'.
  void gather(const abi::Collective &collective, std::span<void *const> buffers) {
    int64_t sources = std::ssize(collective.bytes), each = 2 * sources;
    targets.clear();
    for (int64_t source = 0; source < sources; ++source) {
      auto [target, bytes] = targets.emplace_back(Communicator::Gathered{
          static_cast<std::byte *>(buffers[sources + source]), collective.bytes[source]});
      for (int64_t local = 0; local < replicas.count; ++local)
        copyOnGpu(stream, target + (replicas.first + local) * bytes, buffers[local * each + source],
                  bytes);
    }
    if (communicator)
      communicator->allGather(stream, targets);
    for (int64_t source = 0; source < sources; ++source)
      for (int64_t local = 1; local < replicas.count; ++local)
        copyOnGpu(stream, buffers[local * each + sources + source], targets[source].buffer,
                  schedule.replicas * targets[source].bytesEach);
  }

  Gpu &gpu;
  Communicator *communicator;
  const abi::Schedule &schedule;
  ReplicaRange replicas;

  CUstream stream = nullptr; ///< Its own only if there are other GPUs to wait for.
  CUevent forked = nullptr;
  std::vector<CUevent> ended; ///< For each collective.
  std::map<DType, Kernel> combiners, reorderers;
  std::vector<Communicator::Gathered> targets;
};

} // namespace

std::unique_ptr<Collectives> createCollectives(Gpu &gpu, const abi::Schedule &schedule,
                                               ReplicaRange replicas) {
  return std::make_unique<GpuCollectives>(gpu, schedule, replicas);
}

} // namespace mlc::cuda
