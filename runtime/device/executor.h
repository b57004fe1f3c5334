#pragma once

#include "runtime/device/backend.h"

#include <optional>

namespace mlc {

/// Runs a schedule for the replicas on one device, of any kind. They take turns: each runs a
/// segment, which is the commands up to the next start or wait, and then all do that one together.
class Executor {
public:
  /// The executor that `leads` is the process's first. Its first replica answers for all.
  Executor(const abi::Schedule &schedule, Binding binding, bool leads);

  /// Allocates the replicas' memory. Comes first, on the thread that will make the other calls.
  void attach();
  void connect() { binding.collectives->connect(); }

  ReplicaRange replicas() const { return binding.replicas; }

  /// Readies functions, by their indices in the schedule.
  void prepare(std::span<const size_t> functions);
  bool isPrepared(size_t function) const { return prepared[function].has_value(); }

  /// Runs a prepared function on its replicas' parts of the host's buffers.
  void call(size_t function, std::span<void *const> host);

  enum class Loops : uint8_t {
    ByCommand,
    Whole, ///< Unless there is a collective inside.
  };
  /// How many spans timing gives one replica in one run of `commands`.
  static int64_t countSpans(std::span<const abi::Command> commands, Loops loops);
  /// Times the commands of a function's next calls, up to that many.
  void startTiming(size_t function, int64_t calls, Loops loops);
  Timeline::Track stopTiming();

  /// A hash of the first `stateBytes` of each replica's state.
  std::vector<size_t> fingerprints(int64_t stateBytes);

  void finish() { binding.device->finish(); }
  void abort() noexcept { binding.collectives->abort(); }

private:
  using Commands = std::span<const abi::Command>;

  /// One replica's addresses for one function.
  struct Frame {
    /// Where each `abi::Space` begins, followed by the externals.
    std::vector<std::byte *> bases;
    std::vector<Externals::Part> aliases; ///< The externals that are the host's own memory.
  };

  struct Segment {
    Commands commands;
    /// A start, a wait, or a loop with one inside. Null at the end of a block.
    const abi::Command *end;
    std::vector<Segment> body; ///< Of that loop.
  };

  struct Prepared {
    Externals externals;
    std::vector<Frame> frames; ///< For each replica that runs the function.
    std::vector<Segment> segments;
  };

  struct Timing {
    size_t function;
    int64_t callsLeft;
    Loops loops;
    /// What ended at each of the device's marks. One without a command begins a call.
    std::vector<Timeline::Span> marks;
  };

  static std::vector<Segment> divide(Commands commands);
  void plan(Commands commands);
  void createFrames(const abi::Function &function, Prepared &into);

  void runTogether(std::span<const Segment> segments);
  void runAlone(Commands commands, const Frame &frame);
  void runTimed(Commands commands, const Frame &frame);
  void mark(const abi::Command *command, ReplicaRange replicas);
  void exchange(const Segment &segment);
  template <typename Body>
  void repeat(int64_t count, Body body);
  void resolve(const abi::Command &command, const Frame &frame, void **to) const;

  const abi::Schedule &schedule;
  std::vector<std::optional<Prepared>> prepared; ///< For each function.
  Binding binding;
  bool leads;
  std::vector<std::vector<std::byte *>> spaces; ///< Of each replica.

  std::span<Frame> frames;         ///< Of the function that is running.
  std::vector<int64_t> iterations; ///< Of the loops that are running, outermost first.
  std::vector<void *> addresses;   ///< Of the command that is being issued.

  std::optional<Timing> timing;
  bool isTimed = false; ///< Whether the function that is running is.
};

} // namespace mlc
