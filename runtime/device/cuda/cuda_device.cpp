#include "runtime/device/cuda/cuda_device.h"

#include "runtime/device/cuda/module.h"
#include "runtime/device/cuda/stopwatch.h"
#include "runtime/device/cuda/transfers.h"
#include "runtime/device/library.h"

#include <map>
#include <utility>

namespace mlc::cuda {
namespace {

constexpr int kOldestGpuWithTf32 = 80;
/// Library calls that run side by side need scratch memory of their own, and get at most this much.
constexpr int64_t kSpareScratchBytes = 128 << 20;

/// Memory that grows by being replaced. The old stays, because graphs keep its address.
struct Growing {
  std::byte *memory = nullptr;
  int64_t bytes = -1;
};

class CudaDevice : public Device {
public:
  CudaDevice(std::unique_ptr<Gpu> owned, const abi::Image &image, const abi::Schedule &schedule,
             int64_t replicas)
      : gpu(std::move(owned)), image(image), schedule(schedule), replicas(replicas),
        plans(schedule.libraryCalls.size()) {}

  void attach() override {
    gpu->open();
    gpu->within([&] {
      // The state is there once more, in canonical form, to be saved or restored.
      gpu->require(replicas * (schedule.arenaBytes + schedule.stateBytes) + schedule.stateBytes +
                   schedule.constantBytes);
      copyStream = gpu->createStream();
      constantMemory = gpu->allocate(schedule.constantBytes);
      gpu->upload(constantMemory, image.constants, schedule.constantBytes);
      if (!schedule.gpu.kernels.empty()) {
        const Module &module = gpu->keep(std::make_unique<Module>(schedule.gpu, gpu->info.arch));
        for (const std::string &name : schedule.gpu.kernels)
          kernels.push_back(module.kernel(name.c_str()));
      }
      if (image.createLibrary)
        library = &gpu->keep(std::unique_ptr<abi::Library>(image.createLibrary(gpu->compute)));
    });
  }

  bool sharesHostMemory() const override { return false; }

  std::byte *allocate(int64_t bytes) override {
    return gpu->within([&] {
      std::byte *memory = gpu->allocate(bytes);
      if (bytes > 0)
        check(driver().cuMemsetD8Async(onGpu(memory), 0, bytes, gpu->compute), "clear memory");
      return memory;
    });
  }

  std::byte *constants() override { return constantMemory; }

  void upload(std::byte *to, const std::byte *host, int64_t bytes) override {
    gpu->within([&] { gpu->upload(to, host, bytes); });
  }

  void download(std::byte *host, const std::byte *from, int64_t bytes) override {
    gpu->within([&] { gpu->download(host, from, bytes); });
  }

  void plan(int64_t call) override {
    if (plans[call])
      return;
    abi::LibraryCall asked = schedule.libraryCalls[call];
    // Without TF32, the plans that are made for float32 are the faster ones.
    asked.allowsTf32 &= gpu->info.arch >= kOldestGpuWithTf32;
    plans[call] = gpu->within([&] { return &gpu->keep(library->plan(asked)); });
    largestScratch = std::max(largestScratch, scratchOf(call));
    totalScratch += scratchOf(call);
  }

  std::byte *prepare(const abi::Function &function, const Externals &externals) override {
    return gpu->within([&] {
      int64_t needed = largestScratch + std::min(totalScratch, kSpareScratchBytes);
      if (largestScratch > scratch.bytes)
        scratch = {gpu->allocate(needed), needed};
      Routine &routine = routines[&function];
      routine.externals = &externals;
      if (function.name == abi::entry::kSave || function.name == abi::entry::kRestore) {
        if (externals.bytes > canonicalState.bytes)
          canonicalState = {allocate(externals.bytes), externals.bytes};
        return routine.block = canonicalState.memory;
      }
      routine.block = allocate(externals.bytes);
      routine.transfers.emplace(*gpu, copyStream, externals, routine.block);
      return routine.block;
    });
  }

  void run(const abi::Function &function, std::span<void *const> host,
           const std::function<void()> &issue) override {
    Routine &routine = routines.at(&function);
    gpu->within([&] {
      if (!routine.transfers)
        return moveState(routine, host, issue);
      routine.transfers->upload(host);
      bool isTimed = &function == timed;
      if (routine.isWarm && !routine.recording && !isTimed)
        record(function, routine.recording.emplace(*gpu), issue);
      if (routine.recording && !isTimed)
        routine.recording->replay();
      else
        runEagerly(routine, issue);
      routine.transfers->download(host);
    });
  }

  void launch(const abi::Command &command, void *const *buffers) override {
    if (!gpu->recording)
      return queue(command, buffers);
    gpu->recording->addLaunch(
        [this, &command, kept = std::vector(buffers, buffers + command.buffers.size())] {
          queue(command, kept.data());
        });
  }

  void finish() override {
    gpu->within([&] { gpu->await(gpu->compute); });
  }

  void startTiming(const abi::Function &function, int64_t marks) override {
    gpu->within([&] { stopwatch.start(marks); });
    timed = &function;
  }

  void mark() override { stopwatch.mark(); }

  std::vector<Instant> stopTiming() override {
    timed = nullptr;
    return gpu->within([&] { return stopwatch.stop(); });
  }

private:
  struct Routine {
    const Externals *externals = nullptr;
    std::byte *block = nullptr;
    std::optional<Transfers> transfers; ///< For all but saving and restoring.
    bool isWarm = false;                ///< Its first call is never captured.
    std::optional<Recording> recording;
  };

  int64_t scratchOf(int64_t call) const {
    return abi::aligned(plans[call]->scratchBytes(), abi::kGpuAlignment);
  }

  /// Calls take their turns around the scratch memory, so that neighbours seldom share any.
  std::span<std::byte> takeScratch(const abi::Command &command) {
    int64_t bytes = command.kind == abi::Command::Kind::Library ? scratchOf(command.callee) : 0;
    if (scratchUsed + bytes > scratch.bytes)
      scratchUsed = 0;
    return {scratch.memory + std::exchange(scratchUsed, scratchUsed + bytes),
            static_cast<size_t>(bytes)};
  }

  void queue(const abi::Command &command, void *const *buffers) {
    std::span<std::byte> own = takeScratch(command);
    if (!gpu->branches || command.results == 0) {
      gpu->joinBranches();
      return queue(command, buffers, own.data());
    }
    std::vector<Dependencies::Access> accesses;
    auto touch = [&](const void *address, int64_t bytes, bool writes) {
      accesses.push_back({onGpu(address), onGpu(address) + bytes, writes});
    };
    touch(own.data(), std::ssize(own), true);
    for (int64_t i = 0, count = std::ssize(command.buffers); i < count; ++i)
      touch(buffers[i], command.buffers[i].bytes, i >= count - command.results);
    gpu->branches->add(accesses, [&] { queue(command, buffers, own.data()); });
  }

  void queue(const abi::Command &command, void *const *buffers, std::byte *ownScratch) {
    if (command.kind == abi::Command::Kind::Library)
      return plans[command.callee]->run(buffers, ownScratch);
    if (command.kind == abi::Command::Kind::Copy)
      return copyOnGpu(gpu->compute, buffers[1], buffers[0], command.count);
    parameters.resize(command.buffers.size());
    for (size_t i = 0; i < parameters.size(); ++i)
      parameters[i] = const_cast<void **>(&buffers[i]);
    kernels[command.callee].launch(gpu->compute, command.count, parameters);
  }

  void runEagerly(Routine &routine, const std::function<void()> &issue) {
    gpu->isWarmingUp = !routine.isWarm;
    issue();
    gpu->isWarmingUp = false;
    routine.isWarm = true;
  }

  /// The state is too large to keep in pinned memory too, and moves too seldom for a graph.
  void moveState(Routine &routine, std::span<void *const> host,
                 const std::function<void()> &issue) {
    for (const Externals::Part &part : routine.externals->uploads)
      gpu->upload(routine.block + part.offset, part.onHost(host), part.bytes);
    runEagerly(routine, issue);
    for (const Externals::Part &part : routine.externals->downloads)
      gpu->download(part.onHost(host), routine.block + part.offset, part.bytes);
  }

  /// Making a graph may allocate, and so wait for a peer's GPU. That would never end if the peer
  /// had gone on to a collective, so all are idle before and after.
  void record(const abi::Function &function, Recording &into, const std::function<void()> &issue) {
    if (!gpu->communicator || gpu->communicator->allowsCapture())
      return into.addGraph(issue);
    auto settle = [&] {
      gpu->await(gpu->compute);
      if (function.onEveryReplica) // Otherwise the peers have no call, and can start nothing.
        gpu->communicator->meet();
    };
    settle();
    gpu->recording = &into;
    issue();
    gpu->recording = nullptr;
    into.endSegment();
    settle();
  }

  std::unique_ptr<Gpu> gpu;
  abi::Image image;
  const abi::Schedule &schedule;
  int64_t replicas;

  // All of this belongs to `gpu`.
  CUstream copyStream = nullptr;
  std::byte *constantMemory = nullptr;
  Growing scratch, canonicalState;
  std::vector<Kernel> kernels;
  abi::Library *library = nullptr;
  std::vector<abi::Library::Plan *> plans;

  int64_t largestScratch = 0, totalScratch = 0, scratchUsed = 0;
  std::map<const abi::Function *, Routine> routines;
  std::vector<void *> parameters;
  Stopwatch stopwatch{*gpu};
  const abi::Function *timed = nullptr;
};

} // namespace

std::unique_ptr<Device> createDevice(std::unique_ptr<Gpu> gpu, const abi::Image &image,
                                     const abi::Schedule &schedule, int64_t replicas) {
  return std::make_unique<CudaDevice>(std::move(gpu), image, schedule, replicas);
}

} // namespace mlc::cuda
