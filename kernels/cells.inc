// One step of an LSTM or a GRU but for its product, forward and backward, for every back end.
//
// Include it after kernels/recurrence.h, in a namespace that has `Number`, which holds one unit or
// several; `sigmoid`, `tanh` and `multiplyAdd` of it; `Lanes`, which reads, writes and prefetches it; and
// MLC_INLINE.

/// The same units in each row of a matrix, and in each part of the row that is `units` long.
struct Units {
  MLC_INLINE Number load(const float *matrix, int64_t row) const {
    return lanes.read(matrix + row * units + first);
  }
  MLC_INLINE void store(Number value, float *matrix, int64_t row) const {
    lanes.write(matrix + row * units + first, value);
  }
  template <int Parts>
  MLC_INLINE void load(Number (&parts)[Parts], const float *matrix, int64_t row) const {
    for (int part = 0; part < Parts; ++part)
      parts[part] = load(matrix, row * Parts + part);
  }
  template <int Parts>
  MLC_INLINE void store(const Number (&parts)[Parts], float *matrix, int64_t row) const {
    for (int part = 0; part < Parts; ++part)
      store(parts[part], matrix, row * Parts + part);
  }
  template <int Parts = 1>
  MLC_INLINE void prefetch(const float *matrix, int64_t row) const {
    for (int part = 0; part < Parts; ++part)
      Lanes::prefetch(matrix + (row * Parts + part) * units + first);
  }

  int64_t first, units;
  Lanes lanes = {};
};

/// Unlike `?:`, it does not tempt the compiler to compute an operand only once `condition` is known.
MLC_INLINE Number choose(bool condition, Number onTrue, Number onFalse) {
  return __builtin_unpredictable(condition) ? onTrue : onFalse;
}

MLC_INLINE Number sigmoidSlope(Number y) { return multiplyAdd(-y, y, y); }
/// Of `tanh`, times `scale`.
MLC_INLINE Number tanhSlope(Number y, Number scale) { return multiplyAdd(-y * y, scale, scale); }

// `advance` turns `gates` from the projected inputs into the gates, and moves `states` on. `undo`
// turns them into those inputs' gradient, and leaves in `grads` what bypasses the kernel.

struct Lstm {
  static constexpr int kGates = 4, kStates = 2, kMemory = 1;
  static constexpr bool kHasSumsGrad = false;

  MLC_INLINE static void advance(Number *gates, const Number *sums, Number *states,
                                 Number *memory) {
    Number i = gates[0] = sigmoid(gates[0] + sums[0]), f = gates[1] = sigmoid(gates[1] + sums[1]);
    Number g = gates[2] = tanh(gates[2] + sums[2]), o = gates[3] = sigmoid(gates[3] + sums[3]);
    memory[0] = states[1];
    states[1] = multiplyAdd(i, g, f * states[1]);
    states[0] = o * tanh(states[1]);
  }

  MLC_INLINE static void undo(Number *gates, Number *sumsGrad, Number *grads,
                              const Number *memory) {
    Number i = gates[0], f = gates[1], g = gates[2], o = gates[3];
    Number shown = tanh(multiplyAdd(i, g, f * memory[0]));
    Number dh = grads[0], dc = multiplyAdd(tanhSlope(shown, o), dh, grads[1]);
    sumsGrad[0] = gates[0] = sigmoidSlope(i) * g * dc;
    sumsGrad[1] = gates[1] = sigmoidSlope(f) * memory[0] * dc;
    sumsGrad[2] = gates[2] = tanhSlope(g, i) * dc;
    sumsGrad[3] = gates[3] = sigmoidSlope(o) * shown * dh;
    grads[0] = Number{};
    grads[1] = dc * f;
  }
};

struct Gru {
  static constexpr int kGates = 3, kStates = 1, kMemory = 2;
  static constexpr bool kHasSumsGrad = true;

  MLC_INLINE static void advance(Number *gates, const Number *sums, Number *states,
                                 Number *memory) {
    Number z = gates[0] = sigmoid(gates[0] + sums[0]), r = gates[1] = sigmoid(gates[1] + sums[1]);
    Number n = gates[2] = tanh(multiplyAdd(r, sums[2], gates[2]));
    memory[0] = states[0];
    memory[1] = sums[2];
    states[0] = multiplyAdd(z, states[0], (1 - z) * n);
  }

  MLC_INLINE static void undo(Number *gates, Number *sumsGrad, Number *grads,
                              const Number *memory) {
    Number z = gates[0], r = gates[1], n = gates[2], dh = grads[0];
    Number dn = gates[2] = tanhSlope(n, 1 - z) * dh;
    sumsGrad[0] = gates[0] = sigmoidSlope(z) * (memory[0] - n) * dh;
    sumsGrad[1] = gates[1] = sigmoidSlope(r) * memory[1] * dn;
    sumsGrad[2] = dn * r;
    grads[0] = dh * z;
  }
};

// A step reads the sequences when it is made, and writes them only in `write`. So on a GPU other
// threads can do both, while it is not running.

template <typename Cell>
struct ForwardStep {
  ForwardStep() = default;
  MLC_INLINE ForwardStep(const RecurCall &call, int64_t position, Units units)
      : runs(call.mask[position]) {
    units.load(gates, call.projected, position);
  }

  MLC_INLINE static void prefetch(const RecurCall &call, int64_t position, Units units) {
    units.prefetch<Cell::kGates>(call.projected, position);
  }

  /// `sums` include the bias.
  MLC_INLINE void run(const Number *sums, Number *states) {
    Number next[Cell::kStates];
    for (int state = 0; state < Cell::kStates; ++state)
      next[state] = states[state];
    Cell::advance(gates, sums, next, memory);
    for (int state = 0; state < Cell::kStates; ++state)
      states[state] = choose(runs, next[state], states[state]);
    output = states[0];
  }

  MLC_INLINE void write(const RecurCall &call, int64_t position, Units units) const {
    units.store(output, call.outputs, position);
    if (call.saves) {
      units.store(gates, call.gates, position);
      units.store(memory, call.memory, position);
    }
  }

  Number gates[Cell::kGates], memory[Cell::kMemory], output;
  uint32_t runs;
};

template <typename Cell>
struct BackwardStep {
  BackwardStep() = default;
  MLC_INLINE BackwardStep(const RecurGradCall &call, int64_t position, Units units)
      : outputGrad(units.load(call.outputsGrad, position)), runs(call.mask[position]) {
    units.load(gates, call.gates, position);
    units.load(memory, call.memory, position);
  }

  MLC_INLINE static void prefetch(const RecurGradCall &call, int64_t position, Units units) {
    units.prefetch<Cell::kGates>(call.gates, position);
    units.prefetch<Cell::kMemory>(call.memory, position);
    units.prefetch(call.outputsGrad, position);
  }

  /// `product` is the later step's `sumsGrad` times the kernel. Adds to `biasGrads`.
  MLC_INLINE void run(Number product, Number *grads, Number *biasGrads) {
    grads[0] = grads[0] + outputGrad + product;
    Number earlier[Cell::kStates];
    for (int state = 0; state < Cell::kStates; ++state)
      earlier[state] = grads[state];
    Cell::undo(gates, sumsGrad, earlier, memory);
    for (int state = 0; state < Cell::kStates; ++state)
      grads[state] = choose(runs, earlier[state], grads[state]);
    for (int gate = 0; gate < Cell::kGates; ++gate) {
      gates[gate] = choose(runs, gates[gate], Number{});
      sumsGrad[gate] = choose(runs, sumsGrad[gate], Number{});
      biasGrads[gate] += sumsGrad[gate];
    }
  }

  MLC_INLINE void write(const RecurGradCall &call, int64_t position, Units units) const {
    units.store(gates, call.projectedGrad, position);
    if constexpr (Cell::kHasSumsGrad)
      units.store(sumsGrad, call.sumsGrad, position);
  }

  Number gates[Cell::kGates], memory[Cell::kMemory], outputGrad, sumsGrad[Cell::kGates];
  uint32_t runs;
};
