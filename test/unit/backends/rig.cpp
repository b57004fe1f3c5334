#include "test/unit/backends/rig.h"

namespace mlc::testing {

Rig::Rig(Subject subject, Layout layout)
    : schedule{.replicas = layout.replicas,
               .arenaBytes = 8 << 20,
               .stateBytes = 300'000,
               .constantBytes = 8,
               .libraryCalls = {{.kind = abi::LibraryCall::Kind::PutRows}},
               .gpu = subject.gpuCode},
      subject(std::move(subject)), layout(layout) {}

Rig::Exchange Rig::add(const abi::Collective &collective, const std::vector<abi::Buffer> &buffers) {
  int64_t index = std::ssize(schedule.collectives);
  schedule.collectives.push_back(collective);
  return {{abi::Command::Kind::Start, index, 0, buffers}, {abi::Command::Kind::Wait, index}};
}

Rig::Exchange Rig::addSum(const abi::Buffer &floats, int64_t count) {
  return add({abi::Collective::Kind::Sum, abi::DType::F32, {4 * count}}, {floats});
}

Executable &Rig::executable() {
  if (loaded)
    return *loaded;
  program = abi::serialize({.schedule = schedule});
  abi::Image image = subject.image;
  image.program = program.data();
  image.programBytes = program.size();
  return loaded.emplace(image, subject.create(layout.devices));
}

std::string Conformance::nameOf(const ::testing::TestParamInfo<ParamType> &info) {
  auto [replicas, devices] = std::get<Layout>(info.param);
  return std::to_string(replicas) + "ReplicasOn" + std::to_string(devices);
}

void Conformance::SetUp() {
  const auto &[tested, testedLayout] = GetParam();
  if (std::string reason = tested.whyUnavailable(testedLayout.devices); !reason.empty())
    GTEST_SKIP() << reason;
}

} // namespace mlc::testing
