// `mlc train`, `evaluate` and `predict`, and the cache of programs behind them.
//
// The cache needs no lock. A program appears under its name only when it is whole, and it is run
// through an open descriptor, so that another process may replace or prune it at any time.
#include "runtime/support/error.h"
#include "tools/mlc/commands.h"
#include "tools/mlc/machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mlc::cli {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxCacheBytes = uint64_t{1} << 30, kMaxCachedPrograms = 100;
/// `llvm::pruneCache` removes only files whose names start so.
constexpr const char *kEntryPrefix = "llvmcache-";

fs::path cacheFolder() {
  llvm::SmallString<128> base;
  if (!llvm::sys::path::cache_directory(base) || base.empty())
    throw InputError("there is no folder to cache programs in; set XDG_CACHE_HOME");
  fs::path folder = fs::path(base.c_str()) / "mlc" / "programs";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError("cannot make the cache '" + folder.string() + "': " + error.message() +
                     "; set XDG_CACHE_HOME to a folder that you can write");
  return folder;
}

/// Covers all that a program depends on.
std::string cacheKey(const Request &request, Job &job) {
  llvm::BLAKE3 hash;
  auto add = [&](llvm::StringRef text) {
    hash.update(std::to_string(text.size()) + ":");
    hash.update(text);
  };
  add(job.file.content);
  add(job.initialWeights());

  const auto &[batchSize, optimizer, loss, lossWeights, metrics, inputShapes, freezing] =
      request.import;
  const auto &[targetBatchSize, cpu, replicas, bucketBytes, localBatchNorm, target, precision,
               gpuArchs, memoryLimit] = request.target;
  for (int64_t number :
       {targetBatchSize, replicas, bucketBytes, memoryLimit, int64_t{localBatchNorm},
        static_cast<int64_t>(target), static_cast<int64_t>(precision)})
    add(std::to_string(number));
  for (int arch : gpuArchs)
    add("sm_" + std::to_string(arch));
  for (const std::optional<std::string> &spec : {optimizer, loss, lossWeights, metrics})
    add(spec ? "=" + *spec : "");
  add(llvm::join(inputShapes, " "));
  for (const frontend::Freezing &flag : freezing)
    add((flag.trainable ? "+" : "-") + flag.pattern);

  // Machines may share a home folder.
  add(cpu);
  add(llvm::sys::getHostCPUName());
  for (const auto &[feature, present] : llvm::sys::getHostCPUFeatures())
    add(present ? feature : "");

  fs::path self = fs::read_symlink("/proc/self/exe");
  add(self.string());
  add(std::to_string(fs::file_size(self)));
  add(std::to_string(fs::last_write_time(self).time_since_epoch().count()));
  return llvm::toHex(hash.final<16>(), /*LowerCase=*/true);
}

/// Removes the programs that have gone unused for longest.
void prune(const fs::path &folder) {
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = kMaxCacheBytes;
  policy.MaxSizeFiles = kMaxCachedPrograms - 1;
  llvm::pruneCache(folder.string(), policy);
}

/// Returns a descriptor.
int openProgram(const Request &request, Job &job) {
  fs::path folder = cacheFolder(), path = folder / (kEntryPrefix + cacheKey(request, job));
  int program = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (program < 0) {
    if (access(folder.c_str(), W_OK) != 0)
      throw InputError("cannot write to the cache '" + folder.string() +
                       "'; set XDG_CACHE_HOME to a folder that you can write");
    job.plan(request.target);
    prune(folder);
    job.writeExecutable(path);
    program = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  }
  if (program < 0)
    throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  // Marks it as used, which many file systems do not do of their own accord.
  futimens(program, nullptr);
  return program;
}

} // namespace

void run(Request request) {
  std::optional<cluster::Place> place = request.runsAlone ? std::nullopt : cluster::findPlace();
  if (place && place->role == cluster::Role::ParameterServer) {
    llvm::errs() << "note: " << cluster::kIdleParameterServer << "\n";
    return;
  }
  Job job(request);
  if (request.programArguments.front() != "predict")
    job.printNotes();
  fitToMachine(request, *job.imported.module, place);
  int program = openProgram(request, job);

  std::vector<const char *> argv{"mlc"};
  for (const std::string &argument : request.programArguments)
    argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  fexecve(program, const_cast<char *const *>(argv.data()), environ);
  int error = errno;
  throw std::system_error(error, std::generic_category(),
                          "cannot run the program cached in " + cacheFolder().string());
}

} // namespace mlc::cli
