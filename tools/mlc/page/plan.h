// One replica's training step, as plain data. Entries refer to each other by their indices, and
// the page's script reads the fields by these names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlc::page {

/// Of the JSON in a page.
inline constexpr int kVersion = 1;
inline constexpr int kNone = -1;

enum class Phase : uint8_t { Forward, Backward, Update };

struct Origin {
  auto operator<=>(const Origin &) const = default;

  int layer = 0;
  Phase phase = Phase::Forward;
};

/// A layer, a nested model or, without a class, another part of the step, such as the loss.
struct Layer {
  std::string name, label, className; ///< The first two as in `frontend::LayerSummary`.
  int parent = kNone;
  int64_t parameters = 0, trainableParameters = 0;
};

struct Call {
  int layer = 0;
  std::vector<size_t> inputs;
  std::vector<std::string> shapes;
  bool isOutput = false;
};

struct Tensor {
  std::string dtype;
  std::vector<int64_t> shape;
  int64_t offset = 0, bytes = 0;
};

struct Variable {
  enum class Role : uint8_t { Weight, Optimizer, Other };

  std::string name;
  int layer = 0;
  Role role = Role::Weight;
  Tensor tensor;
};

/// One tensor's stay in the arena, from command `first` to command `last`.
struct Buffer {
  Origin origin;
  Tensor tensor;
  int first = 0, last = 0;
  bool isOverwritten = false; ///< By a result of command `last`, which works in place.
};

/// What a command does for one layer in one phase.
struct Work {
  Origin origin;
  std::vector<std::string> ops; ///< Each kind once.
};

struct Accesses {
  std::vector<int> buffers, variables;
};

/// A loop's body follows it, once.
struct Command {
  enum class Kind : uint8_t { Kernel, Library, Copy, Loop, Start, Wait };

  Kind kind = Kind::Kernel;
  std::string name; ///< As profiles have it.
  std::vector<Work> work;
  Accesses reads, writes;
  int64_t times = 1;   ///< How often a step runs it.
  int64_t flops = 0;   ///< Of all those times.
  int64_t count = 0;   ///< A loop's iterations, or the bytes that a replica gives a collective.
  int partner = kNone; ///< A loop's last command, a start's wait, or a wait's start.
  bool isBucket = false, isRecomputed = false;
};

struct Plan {
  std::string model, optimizer, target;
  int64_t batchSize = 0, replicas = 1, rowsPerReplica = 0;
  int64_t predictFlops = 0, stateBytes = 0, arenaBytes = 0, memoryLimit = 0;
  std::vector<Layer> layers;
  std::vector<Call> calls;
  std::vector<Variable> variables;
  std::vector<Command> commands;
  std::vector<Buffer> buffers;
};

} // namespace mlc::page
