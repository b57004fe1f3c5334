#include "compiler/frontend/training/regularizers.h"

#include "compiler/frontend/import/layer_call.h"
#include "compiler/frontend/training/common.h"

namespace mlc::frontend {
namespace {

Regularizer elasticNet(double l1, double l2) {
  if (l1 == 0 && l2 == 0)
    return {};
  return {[=](Tensor x) {
    Tensor absolute = l1 != 0 ? nn::sum(nn::abs(x), nn::allAxes(x)) * l1 : Tensor();
    if (l2 == 0)
      return absolute;
    Tensor squared = squaredNorm(x) * l2;
    return absolute ? absolute + squared : squared;
  }};
}

Regularizer l1(Settings &settings) { return elasticNet(settings.number("l1", 0.01), 0); }
Regularizer l2(Settings &settings) { return elasticNet(0, settings.number("l2", 0.01)); }
Regularizer l1l2(Settings &settings) {
  return elasticNet(settings.number("l1", 0), settings.number("l2", 0));
}

/// The mean absolute cosine between two rows, or between two columns.
Regularizer orthogonal(Settings &settings) {
  double factor = settings.number("factor", 0.01, kNotNegative);
  bool ofRows = settings.choice("mode", {"rows", "columns"}) == "rows";
  return {[=](Tensor x) {
    if (x.rank() != 2)
      settings.fail("needs a matrix, but is given the shape " + nn::toString(x.shape()));
    int64_t count = x.dim(ofRows ? 0 : 1);
    if (nn::isBatch(count))
      settings.fail("compares the rows of a batch in pairs, which would gather activations from "
                    "every replica\nnote: mode=\"columns\" works");
    if (count < 2)
      settings.fail("needs two vectors to compare, but is given the shape " +
                    nn::toString(x.shape()));
    checkSize(settings, {count, count}, 1);
    Tensor unit = toUnitLength(x, {ofRows ? 1 : 0});
    Tensor cosines = nn::einsum(ofRows ? "ik,jk->ij" : "ki,kj->ij", unit, unit);
    Tensor row = nn::iota(x.builder(), cosines.shape(), 0);
    Tensor onDiagonal = nn::equal(row, nn::iota(x.builder(), cosines.shape(), 1));
    return nn::sum(nn::select(onDiagonal, 0, nn::abs(cosines)), {0, 1}) *
           (factor / static_cast<double>(count * (count - 1)));
  }};
}

struct Entry {
  const char *name;
  Regularizer (*make)(Settings &);
};

constexpr Entry kRegularizers[] = {
    {"L1", l1}, {"L2", l2}, {"L1L2", l1l2}, {"OrthogonalRegularizer", orthogonal}};

} // namespace

Regularizer readRegularizer(Settings &owner, llvm::StringRef key) {
  Settings settings = owner.child(key, "L1L2");
  const Entry *entry = findClass(kRegularizers, settings.className());
  if (!entry)
    settings.failUnknownClass(kRegularizers);
  Regularizer regularizer = entry->make(settings);
  settings.finish();
  return regularizer;
}

} // namespace mlc::frontend
