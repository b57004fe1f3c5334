// Loads, stores, atomics and fences.
#include "test/gpu_sim/ptx/grid.h"
#include "test/gpu_sim/ptx/ops/ops.h"

#include <algorithm>
#include <cstring>

namespace mlc::sim::ptx {
namespace {

using Word = uint64_t;

std::byte *reach(const Instruction *at, const Word *registers, Thread &thread, uint32_t bytes) {
  Word address = registers[at->slots[Statement::kAddress]] + at->offset;
  return thread.grid->spaces.reach(*at, thread, at->hasShortAddress ? uint32_t(address) : address,
                                   bytes);
}

// `mode` counts the elements of a load or a store.

template <class T>
const Instruction *load(const Instruction *at, Word *registers, Thread &thread) {
  const std::byte *data = reach(at, registers, thread, at->mode * sizeof(T));
  for (int index = 0; index < at->mode; ++index) {
    T value;
    std::memcpy(&value, data + index * sizeof(T), sizeof(T));
    registers[at->slots[index]] = Word(value);
  }
  return at + 1;
}

template <class T>
const Instruction *store(const Instruction *at, Word *registers, Thread &thread) {
  std::byte *data = reach(at, registers, thread, at->mode * sizeof(T));
  for (int index = 0; index < at->mode; ++index)
    std::memcpy(data + index * sizeof(T), &registers[at->slots[index]], sizeof(T));
  return at + 1;
}

enum Update : uint8_t { kAdd, kAnd, kOr, kXor, kExchange, kSwap, kMin, kMax, kInc, kDec };

template <class T>
Word updated(Update update, T old, T operand, T replacement) {
  switch (update) {
  case kAdd: return Word(old) + Word(operand);
  case kAnd: return old & operand;
  case kOr: return old | operand;
  case kXor: return old ^ operand;
  case kExchange: return operand;
  case kSwap: return old == operand ? replacement : old;
  case kMin: return std::min(old, operand);
  case kMax: return std::max(old, operand);
  case kInc: return old >= operand ? 0 : Word(old) + 1;
  default: return old == 0 || old > operand ? Word(operand) : Word(old) - 1;
  }
}

template <class T>
const Instruction *update(const Instruction *at, Word *registers, Thread &thread) {
  std::byte *data = reach(at, registers, thread, sizeof(T));
  T old;
  std::memcpy(&old, data, sizeof(T));
  Word value =
      updated(Update(at->mode), old, T(registers[at->slots[1]]), T(registers[at->slots[2]]));
  std::memcpy(data, &value, sizeof(T));
  registers[at->slots[0]] = Word(old);
  return at + 1;
}

/// Other threads get a turn, since this one may be waiting for them.
const Instruction *finishAtomic(const Instruction *at, Word *, Thread &thread) {
  thread.grid->ordering.atomic(thread.index, at->access);
  thread.grid->yield(thread, at);
  return nullptr;
}

const Instruction *fence(const Instruction *at, Word *, Thread &thread) {
  thread.grid->ordering.fence(thread.index, at->mode);
  return at + 1;
}

Space takeSpace(Statement &statement) {
  return Space(statement.takeAny({"global", "shared", "local", "param", "const"}).value_or(-1) + 1);
}

enum Order : uint8_t { kRelaxed = 0, kAcquires = 1, kReleases = 2 };

std::optional<int> takeOrder(Statement &statement) {
  return statement.takeAny({"relaxed", "acquire", "release", "acq_rel"});
}

void emitAtomic(Statement &statement, const Instruction &instruction, int order) {
  // Between blocks, `.cta` would not be atomic.
  bool spansBlocks = instruction.space != Space::Shared || !statement.take("cta");
  statement.takeAny({"gpu", "sys"});
  if (order & kReleases)
    statement.emit({.run = fence, .mode = spansBlocks});
  statement.emit(instruction);
  statement.emit({.run = finishAtomic, .access = instruction.access});
  if (order & kAcquires)
    statement.emit({.run = fence, .mode = spansBlocks});
}

/// Most threads do little else than load these, so they are kept in registers.
bool isWholeArgument(const Instruction &load, Type type, const Region &region) {
  return load.space == Space::Parameter && region.space == Space::Parameter && load.offset == 0 &&
         load.mode == 1 && type.kind != Type::Signed && region.bytes == type.bytes() &&
         region.alignment >= type.bytes();
}

void decodeTransfer(Statement &statement) {
  bool isLoad = statement.name() == "ld";
  Type type = statement.takeType();
  statement.require(type != kPredicate && type.lanes == 1);
  auto pick = [&]<class T>(T) -> Handler { return isLoad ? load<T> : store<T>; };
  Instruction instruction{.run = type.bits > 8               ? forInteger(type, pick)
                                 : type.kind == Type::Signed ? pick(int8_t())
                                                             : pick(uint8_t()),
                          .mode = uint8_t(statement.take("v2")   ? 2
                                          : statement.take("v4") ? 4
                                                                 : 1),
                          .space = takeSpace(statement)};

  std::vector<Slot> data;
  if (isLoad)
    data = statement.results();
  std::optional<size_t> region = statement.address(instruction);
  if (!isLoad)
    data = statement.sources(type);
  statement.require(data.size() == instruction.mode);
  std::ranges::copy(data, instruction.slots.begin());
  if (isLoad && region && isWholeArgument(instruction, type, statement.builder.region(*region)))
    return statement.emit(copy(data[0], kArguments + *region));

  if (std::optional<int> order = takeOrder(statement)) {
    instruction.access = isLoad ? Access::AtomicRead : Access::AtomicWrite;
    return emitAtomic(statement, instruction, *order);
  }
  // `.volatile` excuses no race, and hints for the caches change nothing.
  statement.takeAny({"volatile", "weak", "ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  bool isNonCoherent = isLoad && instruction.space == Space::Global && statement.take("nc");
  instruction.access = isNonCoherent ? Access::NonCoherentRead
                       : isLoad      ? Access::Read
                                     : Access::Write;
  statement.emit(instruction);
}

void decodeAtomic(Statement &statement) {
  Type type = statement.takeType();
  if (type.isFloat())
    statement.builder.lexer.fail("float atomics are forbidden: their order changes the result");
  statement.require(type.bits > 8);
  Instruction instruction{.run = forInteger(type, []<class T>(T) { return update<T>; }),
                          .mode = uint8_t(statement.takeOne({"add", "and", "or", "xor", "exch",
                                                             "cas", "min", "max", "inc", "dec"})),
                          .space = takeSpace(statement),
                          .access = Access::AtomicUpdate};
  instruction.slots[0] = statement.name() == "atom" ? statement.result() : kDiscarded;
  statement.address(instruction);
  instruction.slots[1] = statement.source(type);
  if (instruction.mode == kSwap)
    instruction.slots[2] = statement.source(type);
  emitAtomic(statement, instruction, takeOrder(statement).value_or(kRelaxed));
}

void decodeFence(Statement &statement) {
  statement.takeAny({"sc", "acq_rel"});
  statement.emit({.run = fence, .mode = statement.takeOne({"cta", "gl", "gpu", "sys"}) > 0});
}

/// A hint, which changes nothing and never faults.
void decodePrefetch(Statement &statement) {
  statement.require(statement.take("global") && statement.take("L2"));
  Instruction instruction{.run = [](const Instruction *at, Word *, Thread &) { return at + 1; },
                          .space = Space::Global};
  statement.address(instruction);
  statement.emit(instruction);
}

void decodeConvertAddress(Statement &statement) {
  Space space = takeSpace(statement);
  statement.require(space != Space::Generic && statement.take("u64"));
  Word shift = space == Space::Global ? 0 : Region::kGenericBase;
  statement.emit({handler<Word, Word, Word>([](Word a, Word b) { return a + b; }),
                  {statement.result(), statement.source(kU64),
                   statement.builder.constant(statement.take("to") ? -shift : shift)}});
}

} // namespace

void addMemoryOps(Decoders &decoders) {
  decoders["ld"] = decoders["st"] = decodeTransfer;
  decoders["atom"] = decoders["red"] = decodeAtomic;
  decoders["membar"] = decoders["fence"] = decodeFence;
  decoders["prefetch"] = decodePrefetch;
  decoders["cvta"] = decodeConvertAddress;
}

} // namespace mlc::sim::ptx
