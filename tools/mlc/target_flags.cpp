#include "tools/mlc/target_flags.h"

#include "runtime/abi/types.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <charconv>
#include <cmath>
#include <format>
#include <regex>

namespace mlc::cli {
namespace {

/// AVX2: nearly every machine that a library or a bundle may be taken to.
constexpr const char *kPortableCpu = "x86-64-v3";

bool namesCpu(const std::string &devices) { return toLower(devices) == "cpu"; }

std::optional<std::string> flagThatNeedsGpus(const Request &request) {
  if (request.target.precision == Precision::Tf32)
    return "--precision tf32";
  if (request.target.precision == Precision::MixedBfloat16)
    return "--precision mixed_bfloat16";
  if (!request.target.gpuArchs.empty())
    return "--gpu-arch";
  if (request.emit == Request::Emit::Ptx)
    return "--emit ptx";
  if (!request.devices.empty() && !namesCpu(request.devices))
    return "--devices " + request.devices;
  return std::nullopt;
}

} // namespace

Target parseTarget(std::string_view text) {
  if (text == "cpu")
    return Target::Cpu;
  if (text == "cuda")
    return Target::Cuda;
  throw InputError(std::format("--target takes cpu or cuda, not '{}'", text));
}

Precision parsePrecision(std::string_view text) {
  if (text == "float32")
    return Precision::Float32;
  if (text == "tf32")
    return Precision::Tf32;
  if (text == "mixed_bfloat16")
    return Precision::MixedBfloat16;
  throw InputError(
      std::format("--precision takes float32, tf32 or mixed_bfloat16, not '{}'", text));
}

int parseGpuArch(std::string_view text) {
  int arch = 0;
  if (text.starts_with("sm_"))
    std::from_chars(text.data() + 3, text.data() + text.size(), arch);
  if (arch <= 0 || text != std::format("sm_{}", arch))
    throw InputError(std::format(
        "--gpu-arch takes names such as sm_75 (T4), sm_80 (A100) or sm_90 (H100), not '{}'", text));
  if (arch < abi::kOldestGpu)
    throw InputError(std::format("--gpu-arch {} is too old; mlc needs sm_{} (the T4) or later",
                                 text, abi::kOldestGpu));
  return arch;
}

int64_t parseMemoryLimit(std::string_view text) {
  static const std::regex kSize(R"((\d+\.?\d*|\.\d+) ?(?:([kmgt])(i?b?)|b?))");
  constexpr size_t kMaxLength = 40;
  constexpr double kMaxBytes = 0x1p50;
  std::string lower = toLower(text);
  std::smatch parts;
  double bytes = 0;
  if (lower.size() <= kMaxLength && std::regex_match(lower, parts, kSize)) {
    std::from_chars(lower.data(), lower.data() + parts.length(1), bytes);
    if (parts[2].matched)
      bytes *=
          std::pow(parts[3] == "b" ? 1000 : 1024, std::string_view("kmgt").find(parts.str(2)) + 1);
  }
  if (bytes < 1 || bytes > kMaxBytes)
    throw InputError(std::format("--memory-limit takes a size such as 512M, 1.5GiB or 2GB, from 1 "
                                 "byte to 1024TiB, not '{}'",
                                 text));
  return std::llround(bytes);
}

void settleTargetFlags(Request &request) {
  TargetOptions &target = request.target;
  std::optional<std::string> gpuFlag = flagThatNeedsGpus(request);
  bool needsCpu = !target.cpu.empty() || namesCpu(request.devices);
  if (request.command == Request::Command::Run && !request.namesTarget && (gpuFlag || needsCpu)) {
    request.namesTarget = true;
    target.target = needsCpu ? Target::Cpu : Target::Cuda;
  }

  if (target.target == Target::Cuda && !target.cpu.empty())
    throw InputError("--cpu is only for --target cpu; a program for GPUs runs on any x86-64");
  if (target.target == Target::Cuda && needsCpu)
    throw InputError("--devices cpu is only for --target cpu");
  if (target.target == Target::Cpu && gpuFlag)
    throw InputError(*gpuFlag + " is only for GPUs; use it with --target cuda");
  bool travels = request.bundle || request.emit == Request::Emit::Library;
  if (travels && target.target == Target::Cpu && target.cpu.empty())
    target.cpu = kPortableCpu;
}

} // namespace mlc::cli
