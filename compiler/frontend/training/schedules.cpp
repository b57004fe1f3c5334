#include "compiler/frontend/training/schedules.h"

#include "compiler/frontend/training/common.h"

#include <numbers>

namespace mlc::frontend {
namespace {

using nn::Tensor;

double initialRate(Settings &settings) {
  return requiredNumber(settings, "initial_learning_rate", kNotNegative);
}

/// How many periods of `decay_steps` have passed.
Schedule periods(Settings &settings) {
  double length = requiredNumber(settings, "decay_steps", kPositive);
  bool staircase = settings.flag("staircase", false);
  return [=](Tensor step) { return staircase ? nn::floor(step / length) : step / length; };
}

/// Falls from 1 to 0 as `fraction` rises from 0 to 1.
Tensor halfCosine(Tensor fraction) { return (nn::cos(fraction * std::numbers::pi) + 1) * 0.5; }

Schedule exponential(Settings &settings) {
  double initial = initialRate(settings),
         factor = requiredNumber(settings, "decay_rate", kNotNegative);
  return [=, passed = periods(settings)](Tensor step) {
    return nn::pow(factor, passed(step)) * initial;
  };
}

Schedule inverseTime(Settings &settings) {
  double initial = initialRate(settings),
         factor = requiredNumber(settings, "decay_rate", kNotNegative);
  return [=, passed = periods(settings)](Tensor step) {
    return initial / (passed(step) * factor + 1);
  };
}

Schedule piecewiseConstant(Settings &settings) {
  std::vector<float> boundaries = settings.numbers("boundaries", 0);
  std::vector<float> values = settings.numbers("values", 0);
  if (!settings.has("boundaries") || !llvm::is_sorted(boundaries))
    settings.expected("boundaries", "a list of steps that ascend");
  if (values.size() != boundaries.size() + 1 || *llvm::min_element(values) < 0)
    settings.expected("values", "a list of rates, with one more than 'boundaries' has steps");
  return [=](Tensor step) {
    Tensor rate = nn::fillLike(step, values.front());
    for (auto [boundary, value] : llvm::zip_equal(boundaries, llvm::drop_begin(values)))
      rate = nn::select(step > boundary, value, rate);
    return rate;
  };
}

Schedule polynomial(Settings &settings) {
  double initial = initialRate(settings),
         length = requiredNumber(settings, "decay_steps", kPositive);
  double end = settings.number("end_learning_rate", 1e-4, kNotNegative);
  double power = settings.number("power", 1, kNotNegative);
  bool cycle = settings.flag("cycle", false);
  return [=](Tensor step) {
    Tensor fraction = cycle ? step / (nn::maximum(-nn::floor(-step / length), 1) * length)
                            : nn::minimum(step, length) / length;
    return nn::pow(1 - fraction, power) * (initial - end) + end;
  };
}

Schedule cosine(Settings &settings) {
  double initial = initialRate(settings),
         length = requiredNumber(settings, "decay_steps", kPositive);
  double alpha = settings.number("alpha", 0, kNotNegative);
  double peak = settings.number("warmup_target", initial, kNotNegative);
  double warmup = settings.number("warmup_steps", 0, kNotNegative);
  if (!settings.has("warmup_target"))
    warmup = 0;
  return [=](Tensor step) {
    Tensor decay = halfCosine(nn::clip(step - warmup, 0, length) / length);
    Tensor rate = (decay * (1 - alpha) + alpha) * peak;
    return warmup == 0
               ? rate
               : nn::select(step < warmup, step / warmup * (peak - initial) + initial, rate);
  };
}

Schedule cosineRestarts(Settings &settings) {
  double initial = initialRate(settings),
         first = requiredNumber(settings, "first_decay_steps", kPositive);
  double stretch = settings.number("t_mul", 2, kPositive);
  double damping = settings.number("m_mul", 1, kNotNegative);
  double alpha = settings.number("alpha", 0, kNotNegative);
  return [=](Tensor step) {
    Tensor fraction = step / first, restarts;
    if (stretch == 1) {
      restarts = nn::floor(fraction);
      fraction = fraction - restarts;
    } else {
      // The periods are a geometric series. At a restart the quotient is a whole number, which the
      // logarithm's last bit must not put below itself.
      constexpr double kNudge = 1 + 0x1p-22;
      restarts = nn::floor(nn::log(1 - fraction * (1 - stretch)) / std::log(stretch) * kNudge);
      Tensor length = nn::pow(stretch, restarts);
      fraction = (fraction - (1 - length) / (1 - stretch)) / length;
    }
    Tensor height = nn::pow(damping, restarts);
    return (halfCosine(fraction) * height * (1 - alpha) + alpha) * initial;
  };
}

struct ScheduleEntry {
  const char *name;
  Schedule (*read)(Settings &);
};

constexpr ScheduleEntry kSchedules[] = {{"CosineDecay", cosine},
                                        {"CosineDecayRestarts", cosineRestarts},
                                        {"ExponentialDecay", exponential},
                                        {"InverseTimeDecay", inverseTime},
                                        {"PiecewiseConstantDecay", piecewiseConstant},
                                        {"PolynomialDecay", polynomial}};

} // namespace

bool isSchedule(llvm::StringRef className) { return findClass(kSchedules, className); }

Schedule readSchedule(Settings settings) {
  const ScheduleEntry *entry = findClass(kSchedules, settings.className());
  if (!entry)
    settings.failUnknownClass(kSchedules);
  Schedule schedule = entry->read(settings);
  settings.ignore({"name"});
  settings.finish();
  return schedule;
}

} // namespace mlc::frontend
