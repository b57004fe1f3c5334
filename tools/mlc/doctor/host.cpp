// The checks of mlc's own files, and of what a program for CPUs needs.
#include "compiler/codegen/cpu/target.h"
#include "compiler/link/binary_file.h"
#include "compiler/link/installation.h"
#include "compiler/link/libraries.h"
#include "runtime/device/cpu/cores.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"
#include "tools/mlc/doctor/findings.h"

#include <dlfcn.h>

#include <algorithm>
#include <format>

namespace fs = std::filesystem;

namespace mlc::cli {
namespace {

using enum Finding::State;

constexpr const char *kInstallation = "Installation", *kReinstall = "; install mlc again";
constexpr size_t kMaxFilesNamed = 5;

void checkPresent(const fs::path &file) {
  if (!fs::exists(file) || fs::is_empty(file))
    throw std::runtime_error(std::format("'{}' is missing or empty", file.string()));
}

void checkFile(const fs::path &file) {
  checkPresent(file);
  if (file.extension() != ".ld" && file.extension() != ".txt")
    checkWhole(file);
}

std::vector<std::string> findFaults() {
  std::vector<std::string> faults;
  auto attempt = [&](auto check) {
    try {
      check();
    } catch (const std::runtime_error &error) {
      faults.emplace_back(error.what());
    }
  };
  attempt([&] {
    for (const fs::path &file : supportFiles())
      attempt([&] { checkFile(supportFolder() / file); });
  });
  for (const fs::path &header : apiHeaders())
    attempt([&] { checkPresent(header); });
  return faults;
}

/// Returns its version.
std::string openUcc() {
  // The loader crashes on a file that has been cut short.
  for (const std::string &name :
       withDependencies({std::begin(kUccLibraries), std::end(kUccLibraries)}))
    checkFile(libraryFolder() / name);
  // Its parts are not opened: they crash unless UCC does that itself, as it starts.
  void *ucc = dlopen((libraryFolder() / kUccLibraries[0]).c_str(), RTLD_NOW);
  void *version = ucc ? dlsym(ucc, "ucc_get_version_string") : nullptr;
  if (!version)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<const char *(*)()>(version)();
}

} // namespace

std::vector<Finding> checkInstallation() {
  std::vector<Finding> findings;
  std::vector<std::string> faults = findFaults();
  if (size_t count = faults.size(); count > kMaxFilesNamed + 1) {
    faults.resize(kMaxFilesNamed);
    faults.push_back(std::format("{} more files are missing or damaged", count - kMaxFilesNamed));
  }
  for (const std::string &fault : faults)
    findings.push_back({Broken, kInstallation, fault + kReinstall});
  if (!findings.empty()) {
    findings.back().cost = "compiling may fail, and so may the programs compiled before";
    return findings;
  }
  try {
    runPathOfLibraries();
  } catch (const InputError &error) {
    return {{Broken, kInstallation, error.what()}};
  }
  return {{Ok, kInstallation, installationPrefix()}};
}

Finding checkCpu() {
  CpuTarget cpu("native");
  auto has = [&](const char *feature) { return std::ranges::count(cpu.features(), feature) > 0; };
  const char *vectors = has("avx512vl") ? "AVX-512"
                        : has("avx2")   ? "AVX2"
                        : has("avx")    ? "AVX"
                                        : "SSE";
  Finding finding{Ok, "CPU",
                  std::format("{} with {}; {} to run on", cpu.name(), vectors,
                              formatCount(std::ssize(cpu::allowedCores()), "core"))};
  if (!std::ranges::all_of(CpuTarget("x86-64-v3").features(),
                           [&](const std::string &feature) { return has(feature.c_str()); }))
    finding.cost = "bundles and libraries run here only if they are compiled with --cpu x86-64";
  return finding;
}

Finding checkUcc() {
  try {
    return {Ok, "UCC", std::format("UCC {} in {}", openUcc(), libraryFolder().string())};
  } catch (const std::runtime_error &error) {
    return {Broken, "UCC", error.what() + std::string(kReinstall),
            "programs for CPUs cannot train as a cluster"};
  }
}

} // namespace mlc::cli
