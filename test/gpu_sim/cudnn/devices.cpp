#include "test/gpu_sim/cudnn/real.h"
#include "test/gpu_sim/driver/exports.h"

namespace mlc::sim::cudnn {
namespace {

struct DataSheet {
  const char *name;
  int64_t capability, memoryGiB, multiprocessors, blocksEach, threadsEach;
  int64_t sharedKiB, reservedSharedKiB, cacheMiB, clockMHz, memoryClockMHz;
};

constexpr DataSheet kDataSheets[] = {
    {"Tesla T4", 75, 15, 40, 16, 1024, 64, 0, 4, 1590, 5001},
    {"NVIDIA A100-SXM4-80GB", 80, 79, 108, 32, 2048, 163, 1, 40, 1410, 1593},
    {"NVIDIA H100 80GB HBM3", 90, 79, 132, 32, 2048, 227, 1, 50, 1980, 2619},
    {"NVIDIA B200", 100, 178, 148, 32, 2048, 227, 1, 126, 1965, 3996},
    {"NVIDIA GeForce RTX 5090", 120, 31, 170, 24, 1536, 99, 1, 96, 2407, 14001},
};

std::string describe(const DataSheet &sheet) {
  const std::pair<const char *, int64_t> numbers[] = {
      {"deviceVer", sheet.capability * 10},
      {"driverVer", CUDA_VERSION},
      {"totalGlobalMem", sheet.memoryGiB << 30},
      {"multiProcessorCount", sheet.multiprocessors},
      {"maxCtasPerSM", sheet.blocksEach},
      {"maxThreadsPerSM", sheet.threadsEach},
      {"maxSharedMemoryPerBlockOptin", sheet.sharedKiB << 10},
      {"reservedSharedMemoryPerBlock", sheet.reservedSharedKiB << 10},
      {"l2CacheSize", sheet.cacheMiB << 20},
      {"smClockRateKHz", sheet.clockMHz * 1000},
      {"memClockRateKHz", sheet.memoryClockMHz * 1000},
  };
  std::string json = R"({"cudaDeviceId": 0, "pciDeviceId": 0, "isTccDriver": 0, "warpSize": 32,
      "maxGridSize": [2147483647, 65535, 65535], "maxBlockSize": [1024, 1024, 64],
      "maxThreadsPerBlock": 1024, "regsPerBlock": 65536, "maxRegistersPerSM": 65536,
      "maxSharedMemoryPerBlock": 49152, "supportCoopLaunch": 1, "deviceName": ")";
  json += std::string(sheet.name) + '"';
  for (auto [key, value] : numbers)
    json += ", \"" + std::string(key) + "\": " + std::to_string(value);
  return json + '}';
}

} // namespace

std::string describeDevice(int capability) {
  for (const DataSheet &sheet : kDataSheets)
    if (sheet.capability == capability)
      return describe(sheet);
  fail("cuDNN: sm_" + std::to_string(capability) +
       " is not simulated, only sm_75, sm_80, sm_90, sm_100 and sm_120");
}

} // namespace mlc::sim::cudnn
