// Starting the driver, and what it says about its devices.
#include "test/gpu_sim/driver/api/devices.h"

#include "test/gpu_sim/driver/machine.h"

#include <cstdio>
#include <cstring>

using namespace mlc::sim;

namespace {

/// The text of a UUID without its dashes. They differ in their first digits, as real ones do.
std::string uuidDigits(int slot) {
  return hex(0xa0 + slot).substr(2) + "5e1d0c7b3a4f269d81c4e07f52b6a9";
}

/// The slot that one entry of CUDA_VISIBLE_DEVICES names: a number, or the start of one UUID.
std::optional<int> findSlot(std::string entry) {
  if (!entry.starts_with("GPU-")) {
    char *end = nullptr;
    long slot = std::strtol(entry.c_str(), &end, 10);
    bool isValid = end != entry.c_str() && slot >= 0 && slot < settings().devices;
    return isValid ? std::optional<int>(slot) : std::nullopt;
  }
  entry.erase(0, 4);
  std::erase(entry, '-');
  std::vector<int> matches;
  for (int slot = 0; slot < settings().devices; ++slot)
    if (uuidDigits(slot).starts_with(entry))
      matches.push_back(slot);
  return matches.size() == 1 ? std::optional(matches[0]) : std::nullopt;
}

/// The list ends before its first invalid entry.
std::vector<int> visibleSlots() {
  std::vector<int> slots;
  const char *list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!list) {
    for (int slot = 0; slot < settings().devices; ++slot)
      slots.push_back(slot);
    return slots;
  }
  while (auto slot = findSlot(std::string(list, std::strcspn(list, ",")))) {
    slots.push_back(*slot);
    if (!(list = std::strchr(list, ',')))
      break;
    ++list;
  }
  return slots;
}

void copyText(const std::string &text, char *buffer, int size) {
  if (size <= 0)
    misuse(CUDA_ERROR_INVALID_VALUE, "the buffer is empty");
  std::snprintf(&deref(buffer), size, "%s", text.c_str());
}

} // namespace

int mlc::sim::deviceAttribute(CUdevice_attribute attribute) {
  int architecture = settings().architecture;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return architecture / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return architecture % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
  default: misuse(CUDA_ERROR_NOT_SUPPORTED, concat("attribute ", attribute, " is not simulated"));
  }
}

CUresult cuInit(unsigned flags) {
  logCall("cuInit", currentDevice());
  if (settings().isStub)
    return CUDA_ERROR_STUB_LIBRARY;
  if (flags != 0)
    return CUDA_ERROR_INVALID_VALUE;
  Machine &m = machine();
  std::lock_guard lock(m.mutex);
  if (m.isInitialized)
    return CUDA_SUCCESS;
  std::vector<int> slots = visibleSlots();
  if (slots.empty())
    return CUDA_ERROR_NO_DEVICE;
  for (int slot : slots)
    if (std::ranges::count(slots, slot) > 1)
      return CUDA_ERROR_INVALID_DEVICE;
  for (int slot : slots)
    m.devices.push_back({slot});
  m.isInitialized = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  if (settings().isStub)
    return CUDA_ERROR_STUB_LIBRARY;
  if (!version)
    return CUDA_ERROR_INVALID_VALUE;
  *version = settings().driverVersion;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  return api([&](Machine &m) { deref(count) = m.devices.size(); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return api([&](Machine &m) {
    if (size_t(ordinal) >= m.devices.size())
      return CUDA_ERROR_INVALID_DEVICE;
    deref(device) = ordinal;
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return api([&](Machine &m) {
    m.device(device);
    copyText("Simulated GPU", name, size);
  });
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  return api([&](Machine &m) {
    std::string digits = uuidDigits(m.device(device).slot);
    for (size_t i = 0; i < sizeof uuid->bytes; ++i)
      deref(uuid).bytes[i] = char(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
  });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  return api([&](Machine &m) {
    m.device(device);
    deref(bytes) = settings().memoryBytes;
  });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return api([&](Machine &m) {
    int bus = 0x18 + 8 * m.device(device).slot;
    deref(value) = attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? bus : deviceAttribute(attribute);
  });
}
