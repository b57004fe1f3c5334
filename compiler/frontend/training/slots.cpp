#include "compiler/frontend/training/slots.h"

#include "compiler/frontend/training/initializers.h"
#include "compiler/origins.h"

namespace mlc::frontend {

Tensor Slots::advance(llvm::StringRef name, Next next, double initial) {
  abi::Shape shape = weight ? step.program.describe(*weight).shape : abi::Shape();
  return advance(name, shape, next, initial);
}

Tensor Slots::advance(llvm::StringRef name, nn::ShapeRef shape, Next next, double initial) {
  abi::Variable slot{.name = name.str(), .role = abi::Role::Optimizer, .shape = shape.vec()};
  std::string owner = "optimizer";
  if (weight) {
    const abi::Variable &described = step.program.describe(*weight);
    slot.name = weightName() + "/" + name.str();
    slot.path = "optimizer/" + described.path + "/" + name.str();
    owner = layerAt(step.program.locationOf(*weight));
  }
  last = step.program.declare(slot, owner, constantInitializer(nn::Shape(shape), initial));
  Tensor previous = step.read(last), value = next(previous);
  step.write(last, changeIf(changes, value, previous));
  return value;
}

std::string Slots::weightName() const {
  const abi::Variable &described = step.program.describe(*weight);
  return described.layer + "/" + described.name;
}

Tensor changeIf(Tensor condition, Tensor next, Tensor previous) {
  return condition ? nn::select(condition, next, previous) : next;
}

} // namespace mlc::frontend
