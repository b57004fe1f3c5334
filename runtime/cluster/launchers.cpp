#include "runtime/cluster/place.h"
#include "runtime/support/error.h"

#include <charconv>
#include <cstdlib>
#include <format>

namespace mlc::cluster {
namespace {

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool isSet(const char *name) { return !variable(name).empty(); }

int64_t parseNumber(std::string_view text, std::string_view origin, int64_t least, int64_t most) {
  int64_t number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most)
    throw InputError(std::format("{} must be a whole number from {} to {}, but is '{}'", origin,
                                 least, most, text));
  return number;
}

int number(const char *name, int least, int most) {
  return static_cast<int>(parseNumber(variable(name), name, least, most));
}

/// What a launcher tells each task.
struct Launch {
  const char *launcher, *rankVariable, *sizeVariable;
  std::string localSize; ///< How many tasks are on this host, if it says.
  std::string job;
  std::string firstHost;
  bool holdsMasterPort = false;
};

/// "node07" of "node[07-09,12],gpu3".
std::string firstOfNodeList(std::string_view list) {
  std::string host;
  while (!list.empty() && list.front() != ',') {
    size_t length = 1;
    if (list.front() == '[') {
      host += list.substr(1, list.find_first_of(",-]") - 1);
      length = std::min(list.find(']'), list.size() - 1) + 1;
    } else {
      host += list.front();
    }
    list.remove_prefix(length);
  }
  return host;
}

/// A batch script and the shells of salloc and `srun --pty` have the variables of a task too.
bool isInSrunStep() {
  constexpr int64_t kFirstSpecialStep = 0xfffffff0;
  return isSet("SLURM_STEP_NUM_TASKS") && isSet("SLURM_STEP_ID") && !isSet("SLURM_PTY_PORT") &&
         std::strtoul(variable("SLURM_STEP_ID").c_str(), nullptr, 10) < kFirstSpecialStep;
}

/// The innermost: torchrun and mpirun may themselves have been started by srun.
std::optional<Launch> findLaunch() {
  if (isSet("RANK") && isSet("WORLD_SIZE"))
    return Launch{.launcher = isSet("TORCHELASTIC_RUN_ID") ? "torchrun" : "WORLD_SIZE",
                  .rankVariable = "RANK",
                  .sizeVariable = "WORLD_SIZE",
                  .localSize = variable("LOCAL_WORLD_SIZE"),
                  .job = variable("TORCHELASTIC_RUN_ID") + " " + variable("MASTER_PORT"),
                  .holdsMasterPort = variable("TORCHELASTIC_USE_AGENT_STORE") == "True"};
  if (isSet("OMPI_COMM_WORLD_SIZE"))
    return Launch{.launcher = "mpirun",
                  .rankVariable = "OMPI_COMM_WORLD_RANK",
                  .sizeVariable = "OMPI_COMM_WORLD_SIZE",
                  .localSize = variable("OMPI_COMM_WORLD_LOCAL_SIZE"),
                  .job = variable("PMIX_NAMESPACE"),
                  .firstHost = firstOfNodeList(variable("SLURM_JOB_NODELIST"))};
  // MPICH's and Intel's. Slurm sets PMI_SIZE too, but not the other.
  if (isSet("PMI_SIZE") && isSet("MPI_LOCALNRANKS"))
    return Launch{.launcher = "mpirun",
                  .rankVariable = "PMI_RANK",
                  .sizeVariable = "PMI_SIZE",
                  .localSize = variable("MPI_LOCALNRANKS"),
                  .job = variable("SLURM_JOB_ID"),
                  .firstHost = firstOfNodeList(variable("SLURM_JOB_NODELIST"))};
  if (isInSrunStep())
    return Launch{.launcher = "Slurm",
                  .rankVariable = "SLURM_PROCID",
                  .sizeVariable = "SLURM_STEP_NUM_TASKS",
                  .localSize = variable("SLURM_STEP_NUM_NODES") == "1"
                                   ? variable("SLURM_STEP_NUM_TASKS")
                                   : "",
                  .job = variable("SLURM_JOB_ID") + "." + variable("SLURM_STEP_ID"),
                  .firstHost = firstOfNodeList(variable("SLURM_STEP_NODELIST"))};
  return std::nullopt;
}

/// Below both torchrun's usual ports and those that the system hands out. Every task must come to
/// the same one, which `std::hash` does not promise.
int portOf(const std::string &job) {
  constexpr uint32_t kFirst = 20000, kCount = 9000;
  uint32_t hash = 0;
  for (unsigned char letter : job)
    hash = (hash * 257 + letter) % 1000003;
  return static_cast<int>(kFirst + hash % kCount);
}

Address findChief(const Launch &launch) {
  Address chief;
  if (isSet("MLC_CHIEF"))
    chief = Address::parse(variable("MLC_CHIEF"), "MLC_CHIEF");
  else if (launch.localSize == variable(launch.sizeVariable))
    chief.host = "127.0.0.1";
  else
    chief.host = isSet("MASTER_ADDR") ? variable("MASTER_ADDR") : launch.firstHost;
  if (chief.host.empty())
    throw InputError(
        std::format("{} does not say which host has rank 0; give every task MLC_CHIEF=HOST or "
                    "HOST:PORT (with mpirun: -x MLC_CHIEF=HOST), or run alone with --cluster none",
                    launch.launcher));
  if (chief.port == 0)
    chief.port = isSet("MASTER_PORT") && !launch.holdsMasterPort ? number("MASTER_PORT", 1, 65535)
                                                                 : portOf(launch.job);
  return chief;
}

std::optional<Place> placeOf(const Launch &launch) {
  int size = number(launch.sizeVariable, 1, kMostTasks);
  int rank = number(launch.rankVariable, 0, size - 1);
  if (size == 1)
    return std::nullopt;
  Place place{.role = rank == 0 ? Role::Chief : Role::Worker,
              .rank = rank,
              .chief = findChief(launch),
              .launcher = launch.launcher,
              .job = std::format("{} of {}", launch.job, size)};
  place.names.push_back(std::format("rank 0 ({})", place.chief.text()));
  while (place.size() < size)
    place.names.push_back(std::format("rank {}", place.size()));
  return place;
}

} // namespace

Address Address::parse(std::string_view text, const std::string &origin) {
  std::string_view host = text;
  Address address;
  if (size_t colon = host.rfind(':'); colon != host.npos && !host.ends_with(']')) {
    address.port = static_cast<int>(
        parseNumber(host.substr(colon + 1), origin + ": the port", /*least=*/1, /*most=*/65535));
    host = host.substr(0, colon);
  }
  bool isBracketed = host.starts_with('[') && host.ends_with(']');
  address.host = isBracketed ? host.substr(1, host.size() - 2) : host;
  if (address.host.empty() || (!isBracketed && host.find(':') != host.npos))
    throw InputError(
        std::format("{} must be such as host:2222 or [::1]:2222, but is '{}'", origin, text));
  return address;
}

std::string Address::text() const {
  std::string shown = host.find(':') == host.npos ? host : "[" + host + "]";
  return port == 0 ? shown : std::format("{}:{}", shown, port);
}

std::optional<Place> findPlace() {
  std::optional<Place> place = parseTfConfig(variable("TF_CONFIG"));
  if (std::optional<Launch> launch = place ? std::nullopt : findLaunch())
    place = placeOf(*launch);
  if (!place)
    return std::nullopt;
  if (place->size() > kMostTasks)
    throw InputError(std::format("{} lists {} tasks, but a job can have at most {}",
                                 place->launcher, place->size(), kMostTasks));
  place->listenHost = isSet("MLC_LISTEN") ? variable("MLC_LISTEN") : place->chief.host;
  place->token = variable("MLC_JOB_TOKEN");
  return place;
}

} // namespace mlc::cluster
