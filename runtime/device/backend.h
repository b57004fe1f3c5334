// All that a kind of hardware must provide to run a schedule. See docs/extending.md.
#pragma once

#include "runtime/abi/program.h"
#include "runtime/device/options.h"
#include "runtime/device/timeline.h"

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>

namespace mlc {

/// The block of a device's memory that holds one function's arguments and results, for all of its
/// replicas. What is shared with the host in place has no part in it.
struct Externals {
  struct Part {
    size_t external; ///< Which of the call's host buffers.
    int64_t hostOffset, offset, bytes;

    std::byte *onHost(std::span<void *const> host) const {
      return static_cast<std::byte *>(host[external]) + hostOffset;
    }
  };

  /// The block starts with the uploads and goes on with the downloads, in this order. Each part is
  /// aligned to `abi::kGpuAlignment`.
  std::vector<Part> uploads, downloads;
  int64_t bytes = 0;
};

/// Memory, and a queue of work on it, for one image. Work takes effect in the order of the calls,
/// but only what gives the host a result has to wait for it. One thread at a time makes the calls.
///
/// A device allocates and loads only in `attach`, `allocate`, `plan`, `prepare` and `startTiming`,
/// and no collective is under way on any device during those. If it must do so in `run`, it sees to
/// that itself.
class Device {
public:
  virtual ~Device() = default;

  /// Comes first, on the thread that will drive the device. For a process's first device that may
  /// be whichever thread calls the `Executable`, and it must be left as it was.
  virtual void attach() = 0;

  /// If so, kernels can work on host memory in place, and `run` returns when they have.
  virtual bool sharesHostMemory() const = 0;

  /// Zeroed, and aligned as the ABI promises. It lives as long as the device.
  virtual std::byte *allocate(int64_t bytes) = 0;
  /// Where `abi::Space::Constants` begins.
  virtual std::byte *constants() = 0;

  /// `host` may be overwritten as soon as this returns.
  virtual void upload(std::byte *to, const std::byte *host, int64_t bytes) = 0;
  virtual void download(std::byte *host, const std::byte *from, int64_t bytes) = 0;

  /// Readies `Schedule::libraryCalls[call]`, unless that has been done.
  virtual void plan(int64_t call) = 0;
  /// Readies a function whose library calls are planned, and returns its block. That need not keep
  /// its content from one call to the next. `externals` outlives every `run`.
  virtual std::byte *prepare(const abi::Function &function, const Externals &externals) = 0;

  /// Uploads a function's arguments from `host`, runs it by calling `issue`, and downloads its
  /// results. `issue` only calls `launch` and the device's `Collectives`. Unless the device shares
  /// host memory, those calls are the same every time, down to the addresses, so they may be
  /// recorded and replayed.
  virtual void run(const abi::Function &function, std::span<void *const> host,
                   const std::function<void()> &issue) = 0;

  /// Queues a kernel, a library call or a copy. `buffers` has the address of each of the command's.
  virtual void launch(const abi::Command &command, void *const *buffers) = 0;

  /// Waits for all queued work.
  virtual void finish() {}

  /// Until `stopTiming`, each run of `function` is issued anew, and may also call `mark`: at most
  /// `marks` times in all.
  virtual void startTiming(const abi::Function &function, int64_t marks) = 0;
  virtual void mark() = 0;
  /// For each mark, when the work that was queued before it ended.
  virtual std::vector<Instant> stopTiming() = 0;
};

/// One device's part in the exchanges among all replicas, on whatever device or host. All devices
/// make the same calls in the same order, and several collectives may be under way at once.
/// Every replica gets the same bits, and gets them again on the next run.
class Collectives {
public:
  /// What a device is told when it cannot go on because another has failed.
  struct Aborted : std::runtime_error {
    Aborted() : std::runtime_error("another replica has failed") {}
  };

  virtual ~Collectives() = default;

  /// Comes first, once every device of the process is attached.
  virtual void connect() {}

  /// Begins `Schedule::collectives[collective]` after the work queued so far. `buffers` has the
  /// command's for the device's first replica, then those for its second, and so on.
  virtual void start(int64_t collective, std::span<void *const> buffers) = 0;
  /// Work queued after this sees the result.
  virtual void wait(int64_t collective) = 0;

  /// Gives up for good: a device that waits for this one, now or later, throws `Aborted`. Any
  /// thread may call it.
  virtual void abort() noexcept = 0;
};

/// As evenly as can be.
inline std::vector<ReplicaRange> divideReplicas(int64_t replicas, int64_t devices) {
  std::vector<ReplicaRange> ranges;
  for (int64_t device = 0; device < devices; ++device) {
    int64_t first = replicas * device / devices;
    ranges.push_back({first, replicas * (device + 1) / devices - first});
  }
  return ranges;
}

/// How long devices may wait for each other, and what to say if they wait longer.
struct Deadline {
  double seconds;
  std::string message;
};

/// A wait for another device has outlasted its time.
struct Overdue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A device, and the replicas that it runs.
struct Binding {
  ReplicaRange replicas;
  std::unique_ptr<Device> device;
  std::unique_ptr<Collectives> collectives;
  /// For devices whose calls may block where `abort` cannot reach them. All have the same.
  std::optional<Deadline> deadline;
};

/// Opens this process's devices and binds replicas to them, in order. Throws if they cannot run the
/// image. The schedule outlives the result. In a cluster every task does so at once, and the tasks'
/// replicas follow each other by rank.
using Backend = std::function<std::vector<Binding>(const abi::Image &, const abi::Schedule &)>;

/// What `abi::Image::backend` points to.
struct abi::BackendFactory {
  Backend (*create)(const DeviceOptions &options);
};

/// How long a device's thread spins for another before it sleeps. It must outlast a wake-up, even
/// in a virtual machine, or one sleep makes the other side sleep too, and so on for ever.
inline constexpr std::chrono::microseconds kDevicePatience{500};

} // namespace mlc
