#include "tools/mlc/doctor/doctor.h"

#include "tools/mlc/doctor/findings.h"

#include <algorithm>
#include <format>
#include <iostream>

namespace mlc::cli {
namespace {

void print(const Finding &finding) {
  constexpr const char *kStates[] = {"ok", "missing", "broken"};
  auto printRow = [](std::string_view state, std::string_view subject, const std::string &text) {
    // Flushed, because a faulty driver may take long over the next check.
    std::cout << std::format("{:9}{:14}{}", state, subject, text) << std::endl;
  };
  printRow(kStates[static_cast<int>(finding.state)], finding.subject, finding.text);
  if (!finding.cost.empty())
    printRow("", "", "so " + finding.cost);
}

} // namespace

void doctor() {
  std::cout << "mlc " MLC_VERSION "\n\n";
  bool isBroken = false;
  auto report = [&](const Finding &finding) {
    print(finding);
    isBroken |= finding.state == Finding::State::Broken;
  };
  std::ranges::for_each(checkInstallation(), report);
  report(checkCpu());
  report(checkUcc());
  std::ranges::for_each(checkGpus(), report);
  if (isBroken)
    throw std::runtime_error("this installation of mlc is broken");
}

} // namespace mlc::cli
