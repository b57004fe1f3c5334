#include "runtime/device/cuda/probe.h"

#include "runtime/abi/types.h"
#include "runtime/device/cuda/driver.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

namespace mlc::cuda {
namespace {

/// None means all.
std::vector<int> parseDevices(std::string_view text) {
  std::string list = toLower(text);
  if (list == "cpu")
    throw InputError("the model was compiled for GPUs, so --devices cannot be 'cpu'; compile it "
                     "with --target cpu");
  std::vector<int> indices;
  if (list == "gpu" || list == "cuda")
    return indices;
  for (auto part : std::views::split(list, ',')) {
    std::string_view item(part.begin(), part.end());
    item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
    bool hasKind = item.starts_with("gpu:") || item.starts_with("cuda:");
    if (hasKind)
      item.remove_prefix(item.find(':') + 1);
    int index = 0;
    auto [end, error] = std::from_chars(item.begin(), item.end(), index);
    if (error != std::errc() || end != item.end() || index < 0 || (indices.empty() && !hasKind))
      throw InputError(
          std::format("--devices takes 'gpu' or a list such as gpu:0,1, not '{}'", text));
    if (std::ranges::count(indices, index) > 0)
      throw InputError(std::format("--devices names gpu:{} twice; replicas share a GPU by "
                                   "themselves when there are more replicas than GPUs",
                                   index));
    indices.push_back(index);
  }
  return indices;
}

GpuInfo describe(int index) {
  const Driver &api = driver();
  constexpr const char *kDoing = "look at a GPU";
  CUdevice device = 0;
  check(api.cuDeviceGet(&device, index), kDoing);
  char name[256] = {};
  check(api.cuDeviceGetName(name, sizeof name - 1, device), kDoing);
  int major = 0, minor = 0;
  check(api.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
        kDoing);
  check(api.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
        kDoing);
  size_t bytes = 0;
  check(api.cuDeviceTotalMem(&bytes, device), kDoing);
  CUuuid uuid{};
  check(api.cuDeviceGetUuid(&uuid, device), kDoing);
  return {index, name, major * 10 + minor, static_cast<int64_t>(bytes),
          std::string(uuid.bytes, sizeof uuid.bytes)};
}

std::vector<GpuInfo> select(const std::vector<int> &named) {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the GPUs");
  if (count == 0)
    refuseNoGpu();

  std::vector<GpuInfo> gpus;
  for (int index : named) {
    if (index >= count)
      throw InputError(std::format("--devices names gpu:{}, but the driver shows {}, numbered from "
                                   "0{}",
                                   index, formatCount(count, "GPU"), visibilityRemark()));
    gpus.push_back(describe(index));
  }
  for (int index = 0; named.empty() && index < count; ++index)
    gpus.push_back(describe(index));

  auto isOld = [](const GpuInfo &gpu) { return gpu.arch < abi::kOldestGpu; };
  if (named.empty() && !std::ranges::all_of(gpus, isOld))
    std::erase_if(gpus, isOld);
  if (auto old = std::ranges::find_if(gpus, isOld); old != gpus.end())
    throw std::runtime_error(std::format("{} is too old: it is sm_{}, and mlc needs sm_{} (the T4) "
                                         "or later; use another GPU, or --target cpu",
                                         old->label(), old->arch, abi::kOldestGpu));
  return gpus;
}

} // namespace

std::string GpuInfo::label() const { return std::format("gpu:{} ({})", index, name); }

Probe probeGpus(std::string_view devices) {
  Probe probe;
  std::vector<int> named = parseDevices(devices);
  probe.areNamed = !named.empty();
  try {
    probe.gpus = select(named);
  } catch (const InputError &) {
    throw;
  } catch (const std::runtime_error &error) {
    probe.whyNone = error.what();
  }
  return probe;
}

std::optional<std::string> whyUnusable(Component library) {
  try {
    SharedLibrary opened(library);
    return std::nullopt;
  } catch (const std::runtime_error &error) {
    return error.what();
  }
}

} // namespace mlc::cuda
