// What each replica runs, and on which memory.
#pragma once

#include "runtime/abi/library_call.h"

#include <string>

namespace mlc::abi {

/// Each replica has its own of each.
enum class Space : uint8_t {
  Arena,     ///< Scratch memory that all functions share.
  State,     ///< The variables, which outlive a call.
  Constants, ///< `Image::constants`.
  External,  ///< The device's side of a function's arguments, then of its results.
  Replica,   ///< One i32: this replica's index.
};

struct Buffer {
  Space space = Space::Arena;
  int64_t index = 0; ///< Which external buffer.
  int64_t offset = 0;
  /// Bytes to advance for each iteration of each enclosing loop, outermost first.
  std::vector<int64_t> loopStrides;
  int64_t bytes = 0;
};

/// An exchange among all replicas. Each has one `Start` and then one `Wait` in the schedule, in the
/// same block; in between, its buffers belong to it.
struct Collective {
  enum class Kind : uint8_t {
    /// One buffer, combined in place in the order of the replicas. Alignment leaves gaps in it,
    /// which may hold anything.
    Sum,
    Max,
    Min,
    /// The sources, then as many targets. A target gets every replica's source, in their order.
    Gather,
  };
  Kind kind = Kind::Sum;
  DType dtype = DType::F32;   ///< Of a reduction.
  std::vector<int64_t> bytes; ///< Of the one buffer, or of each source.
};

struct Command {
  enum class Kind : uint8_t {
    Kernel,  ///< Runs `count` tasks of `Image::kernels[callee]`, or blocks of a GPU's kernel.
    Library, ///< Runs `Schedule::libraryCalls[callee]`.
    Copy,    ///< Copies `count` bytes from the first buffer to the second.
    Loop,    ///< Runs `body` `count` times.
    Start,   ///< Begins `Schedule::collectives[callee]` on the buffers.
    Wait,    ///< Returns when that collective is done.
  };
  Kind kind = Kind::Kernel;
  int64_t callee = 0;
  int64_t count = 0;
  std::vector<Buffer> buffers;
  std::vector<Command> body;
  int64_t label = -1; ///< Among `Schedule::labels`.
  /// How many of the buffers, at the end, a kernel, library call or copy may write. If it is 0, the
  /// command keeps its order with all others; else only with those whose buffers overlap its own.
  int64_t results = 0;
};

/// How a profile names a command.
struct Label {
  std::string layer; ///< Or "loss", "optimizer" and the like. A kernel that serves several has one.
  std::string work;  ///< Such as "mul_add_3", "matmul" or "sum".
};

/// How an argument gets from the host to the replicas, or a result back.
struct Transfer {
  /// If split, replica r has the host's bytes from `r * bytes` on. If not, every replica has the
  /// same, and a result is taken from the first.
  bool split = false;
  int64_t bytes = 0; ///< On one replica.
};

struct Function {
  std::string name;
  /// False for a function that only reads mirrored state: the first replica answers for all.
  bool onEveryReplica = true;
  std::vector<Transfer> arguments, results;
  std::vector<Command> commands;
};

/// A GPU's kernels. Each takes a pointer to each of its command's buffers, and nothing else.
struct GpuCode {
  struct Cubin {
    int arch = 0; ///< 90 for sm_90.
    std::string bytes;
  };

  std::vector<std::string> kernels; ///< Their symbols, by `Command::callee`.
  std::string ptx;
  std::vector<Cubin> cubins; ///< The same code, assembled.
};

/// What each replica runs.
struct Schedule {
  int64_t replicas = 1;
  int64_t arenaBytes = 0;
  int64_t stateBytes = 0;
  int64_t constantBytes = 0;
  std::vector<LibraryCall> libraryCalls;
  std::vector<Collective> collectives;
  std::vector<Function> functions;
  std::vector<Label> labels;
  std::string cpu;                      ///< The name that `--cpu` takes.
  std::vector<std::string> cpuFeatures; ///< Those of `MLC_CPU_FEATURES` that the kernels need.
  GpuCode gpu;                          ///< Empty in a program for the CPU.
};

} // namespace mlc::abi
