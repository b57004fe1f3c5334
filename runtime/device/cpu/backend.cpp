#include "runtime/device/cpu/backend.h"

#include "runtime/cluster/cluster.h"
#include "runtime/device/cpu/cpu_device.h"
#include "runtime/device/cpu/network.h"
#include "runtime/device/cpu/shared_memory.h"
#include "runtime/device/cpu/threads.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <format>
#include <fstream>

namespace mlc::cpu {
namespace {

bool cpuHas(std::string_view feature) {
#define MLC_ANSWER_FOR(name)                                                                       \
  if (feature == name)                                                                             \
    return __builtin_cpu_supports(name);
  MLC_CPU_FEATURES(MLC_ANSWER_FOR)
#undef MLC_ANSWER_FOR
  return false;
}

void checkInstructions(const abi::Schedule &schedule) {
  std::string missing;
  for (const std::string &feature : schedule.cpuFeatures)
    if (!cpuHas(feature))
      missing += (missing.empty() ? "" : ", ") + feature;
  if (!missing.empty())
    throw std::runtime_error(std::format(
        "the model was compiled for the processor '{}', and this one lacks {}; compile it on this "
        "machine, or with an older --cpu such as x86-64-v3 or x86-64",
        schedule.cpu, missing));
}

/// By default, tasks that may run on the same cores of one host divide them.
int defaultThreadsOfTask(cluster::Cluster &cluster) {
  std::string place;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> place;
  Cores cores = allowedCores();
  for (int core : cores)
    place += std::format(" {}", core);
  int64_t sharers = std::ranges::count(cluster.allGather(place), place);
  return static_cast<int>(
      std::clamp<int64_t>(std::ssize(cores) / sharers, 1, defaultThreadCount()));
}

/// The job's slowest task sets its pace, so the others lose nothing by teams as small as its own.
int agreeOnTeamSize(const DeviceOptions &options, int own) {
  int smallest = own;
  for (const std::string &size : options.cluster->allGather(std::to_string(own)))
    smallest = std::min(smallest, std::stoi(size));
  if (smallest < own)
    options.note(std::format("each replica gets {}, not {}, because another task has no more, and "
                             "all must round alike",
                             formatCount(smallest, "thread"), own));
  return smallest;
}

std::vector<Binding> bindReplicas(const abi::Image &image, const abi::Schedule &schedule,
                                  const DeviceOptions &options) {
  checkInstructions(schedule);
  cluster::Cluster *cluster = options.cluster;
  std::vector<ReplicaRange> tasks =
      divideReplicas(schedule.replicas, cluster ? cluster->size() : 1);
  ReplicaRange own = tasks[cluster ? cluster->rank() : 0];
  int threads = cluster ? defaultThreadsOfTask(*cluster) : defaultThreadCount();
  if (options.threads > 0)
    threads = options.threads;
  int devices = static_cast<int>(std::min<int64_t>(own.count, threads));
  std::vector<ReplicaRange> ranges = divideReplicas(own.count, devices);
  for (ReplicaRange &range : ranges)
    range.first += own.first;
  // Teams are equal because oneDNN's rounding depends on their size, and replicas must not drift.
  int teamSize = cluster ? agreeOnTeamSize(options, threads / devices) : threads / devices;

  // A job that takes only some of the cores cannot know which ones other jobs have taken, so it
  // leaves the choice to the system.
  Cores cores = allowedCores();
  bool pinned = devices > 1 && threads == std::ssize(cores);
  if (pinned)
    sortByProximity(cores);
  auto collectives = shareMemory(schedule, ranges, teamSize,
                                 cluster ? joinTasks(*cluster, schedule, tasks) : nullptr);

  std::vector<Binding> bindings;
  for (int device = 0; device < devices; ++device) {
    // The first device runs on the caller's thread, which the system moves to the cores left free.
    Cores near;
    if (pinned && device > 0)
      near.assign(cores.begin() + threads * device / devices,
                  cores.begin() + threads * (device + 1) / devices);
    bindings.push_back({ranges[device], createDevice(image, schedule, teamSize, std::move(near)),
                        std::move(collectives[device])});
  }
  return bindings;
}

Backend backendFor(const DeviceOptions &options) {
  if (!options.devices.empty() && toLower(options.devices) != "cpu")
    throw InputError(std::format("the model was compiled for the CPU, so --devices takes only "
                                 "'cpu', not '{}'; for GPUs, compile it with --target cuda",
                                 options.devices));
  return [options](const abi::Image &image, const abi::Schedule &schedule) {
    return bindReplicas(image, schedule, options);
  };
}

} // namespace

Backend backend(int threads) { return backendFor({.threads = threads}); }

} // namespace mlc::cpu

extern "C" const mlc::abi::BackendFactory mlc_cpu_backend = {mlc::cpu::backendFor};
