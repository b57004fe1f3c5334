#include "compiler/frontend/training/optimizers.h"

#include "compiler/frontend/training/clipping.h"
#include "compiler/frontend/training/update_rules.h"
#include "compiler/origins.h"

namespace mlc::frontend {
namespace {

constexpr const char *kLossScaler = "LossScaleOptimizer";
constexpr MissingClass kMissing[] = {
    {"MultiOptimizer", "a program has one optimizer and one learning rate; to leave some layers "
                       "alone, use --freeze"}};

/// Scaling the loss keeps float16 gradients from vanishing. With the range of float32 it changes
/// no result, so all that remains of the wrapper is that it skips a step that overflows.
Settings withinLossScaler(Settings &scaler) {
  if (!scaler.has("inner_optimizer"))
    scaler.expected("inner_optimizer", "an optimizer");
  Settings inner = scaler.child("inner_optimizer", "");
  scaler.number("initial_scale", 1, kPositive);
  scaler.count("dynamic_growth_steps", 1);
  scaler.ignore({"name", "ema_momentum"});
  scaler.finish();
  return inner;
}

const OptimizerEntry &findOptimizer(const Settings &settings) {
  if (const OptimizerEntry *entry = findClass(optimizerTable(), settings.className()))
    return *entry;
  refuseIfMissing(settings, settings.className(), kMissing);
  settings.failUnknownClass(optimizerTable());
}

/// How many whole periods the i64 `count` holds. Only floats divide.
Tensor periodsIn(Tensor count, int64_t period) {
  Tensor real = nn::toDouble(count) + 0.5;
  return nn::cast(real / static_cast<double>(period), count.elementType());
}

Tensor isMultiple(Tensor count, int64_t period) {
  return nn::equal(periodsIn(count, period) * static_cast<double>(period), count);
}

} // namespace

Optimizer::Optimizer(Settings given, ProgramBuilder &program)
    : skipsOverflows(sameClass(given.className(), kLossScaler)),
      settings(skipsOverflows ? withinLossScaler(given) : given), entry(findOptimizer(settings)) {
  if (settings.holdsObject("learning_rate"))
    schedule = readSchedule(settings.child("learning_rate", ""));
  else
    initialRate = settings.number("learning_rate", entry.defaultRate,
                                  {0, FLT_MAX, "a number from 0 up, or a schedule"});
  rateDecay = settings.number("decay", 0, kNotNegative);
  if (!entry.hasOwnDecay)
    decayOfWeights = settings.number("weight_decay", entry.defaultWeightDecay, kNotNegative);
  stepsPerUpdate = settings.count("gradient_accumulation_steps", 1);
  if (settings.flag("use_ema", false))
    ema = {settings.number("ema_momentum", 0.99, kFraction),
           settings.count("ema_overwrite_frequency", 0)};
  settings.number("loss_scale_factor", 1, kPositive); // It changes no result either.
  settings.ignore({"name", "ema_momentum", "ema_overwrite_frequency"});

  auto declareCount = [&](const char *name) {
    return program.declare({.name = name, .role = abi::Role::Optimizer, .dtype = abi::DType::I64},
                           "optimizer");
  };
  iterations = declareCount("iterations");
  if (skipsOverflows)
    skippedSteps = declareCount("skipped_steps");
}

const char *Optimizer::className() const { return entry.name; }

Tensor Optimizer::beginStep(FunctionBuilder &step) {
  Tensor iteration = step.read(iterations);
  stepsBefore = stepsKept(step);
  step.write(iterations, iteration + 1);
  return iteration;
}

Tensor Optimizer::stepsKept(FunctionBuilder &function) const {
  Tensor all = function.read(iterations);
  return skipsOverflows ? all - function.read(skippedSteps) : all;
}

Tensor Optimizer::rateAfter(Tensor steps, Tensor givenRate) const {
  Tensor rate = schedule ? schedule(nn::toFloat(steps)) : givenRate;
  return rateDecay > 0 ? rate / (nn::toFloat(steps) * rateDecay + 1) : rate;
}

Optimizer::Turn Optimizer::takeTurn(FunctionBuilder &step, const Tensors &gradients) const {
  Turn turn{.number = stepsKept(step)};
  if (skipsOverflows && !gradients.empty()) {
    auto size = [](Tensor gradient) { return nn::sum(nn::abs(gradient), nn::allAxes(gradient)); };
    turn.updates = turn.isKept = sumOf(llvm::map_to_vector(gradients, size)) <= FLT_MAX;
    Tensor skipped = step.read(skippedSteps);
    step.write(skippedSteps, nn::select(turn.isKept, skipped, skipped + 1));
  }
  if (stepsPerUpdate > 1) {
    turn.isDue = isMultiple(turn.number, stepsPerUpdate);
    turn.updates = turn.isKept ? nn::logicalAnd(turn.isKept, turn.isDue) : turn.isDue;
    turn.number = periodsIn(stepsBefore, stepsPerUpdate) + 1;
  }
  return turn;
}

/// Returns the mean gradient since the last update.
Tensor Optimizer::accumulate(FunctionBuilder &step, const Turn &turn, VariableId weight,
                             Tensor gradient) const {
  Tensor total;
  Slots(step, weight, turn.isKept).advance("gradient_accumulator", [&](Tensor earlier) {
    total = earlier + gradient;
    return nn::select(turn.isDue, 0, total);
  });
  return total / static_cast<double>(stepsPerUpdate);
}

/// Adds `value` to the weight's average, and returns the one of the two that training goes on from.
Tensor Optimizer::average(FunctionBuilder &step, const Turn &turn, VariableId weight,
                          Tensor value) {
  Slots slots(step, weight, turn.isKept);
  Tensor mean = slots.advance("average", [&](Tensor earlier) {
    Tensor blend = averaging(value, ema->momentum)(earlier);
    return nn::select(nn::equal(turn.number, 1), value, blend);
  });
  ema->averagesAndWeights.emplace_back(slots.lastDeclared(), weight);
  int64_t period = ema->overwritePeriod;
  return period > 0 ? nn::select(isMultiple(turn.number, period), mean, value) : value;
}

void Optimizer::minimize(FunctionBuilder &step, Tensor loss, llvm::ArrayRef<Weight> weights,
                         Tensor rate) {
  step.locateAt("loss");
  Tensors values;
  for (const Weight &weight : weights)
    values.push_back(step.read(weight.variable));
  Tensors gradients = nn::gradient(loss, values);

  step.locateAt("optimizer");
  Turn turn = takeTurn(step, gradients);
  if (turn.isDue)
    for (auto [weight, gradient] : llvm::zip_equal(weights, gradients))
      gradient = accumulate(step, turn, weight.variable, gradient);
  rate = rateAfter(stepsBefore, rate);
  Slots shared(step, std::nullopt, turn.updates);
  UpdateRule rule = entry.makeRule(settings, {rate, turn.number, shared});
  auto decay = weightDecay(rate, decayOfWeights);
  Clipper clip = makeClipper(settings, gradients);
  settings.finish();

  for (auto [weight, value, gradient] : llvm::zip_equal(weights, values, gradients)) {
    step.builder.setLoc(marked(kUpdate, step.program.locationOf(weight.variable)));
    Slots slots(step, weight.variable, turn.updates);
    Tensor clipped = clip(gradient);
    Tensor next = changeIf(turn.isDue, rule(decay(value), clipped, slots), value);
    if (ema)
      next = average(step, turn, weight.variable, next);
    if (weight.constraint)
      next = weight.constraint(next);
    step.write(weight.variable, changeIf(turn.isKept, next, value));
  }
}

void Optimizer::buildFunctions(ProgramBuilder &program) const {
  if (schedule) {
    FunctionBuilder function(program, abi::entry::kLearningRate);
    function.locateAt("optimizer");
    function.finish(rateAfter(stepsKept(function), {}));
  }
  if (ema) {
    FunctionBuilder function(program, abi::entry::kFinishTraining);
    function.locateAt("optimizer");
    Tensor hasAverages = stepsKept(function) > 0;
    for (auto [average, weight] : ema->averagesAndWeights) {
      Tensor mean = function.read(average);
      function.write(weight, nn::select(hasAverages, mean, function.read(weight)));
    }
    function.finish();
  }
}

Support optimizerSupport(llvm::StringRef className) {
  return supportOf(className,
                   findClass(optimizerTable(), className) || sameClass(className, kLossScaler),
                   kMissing);
}

} // namespace mlc::frontend
