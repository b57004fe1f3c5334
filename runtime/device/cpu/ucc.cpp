#include "runtime/device/cpu/ucc.h"

#include <dlfcn.h>

#include <cstdlib>
#include <format>

namespace mlc::cpu {
namespace {

/// UCX reads some of these as it is loaded, so only the environment can tell it.
void configure(const std::string &interface) {
  const std::pair<const char *, const char *> defaults[] = {
      // It would log to stdout, take over SIGHUP and the signals of faults, offer a socket for
      // debugging, patch the C library's mmap, and listen on every network.
      {"UCX_LOG_LEVEL", "fatal"},
      {"UCC_LOG_LEVEL", "fatal"},
      {"UCX_LOG_FILE", "stderr"},
      {"UCC_LOG_FILE", "stderr"},
      {"UCX_HANDLE_ERRORS", "none"},
      {"UCX_DEBUG_SIGNO", "0"},
      {"UCX_VFS_ENABLE", "n"},
      {"UCX_MEM_EVENTS", "n"},
      {"UCX_NET_DEVICES", interface.c_str()},
      {"UCX_TCP_BRIDGE_ENABLE", "y"},
      {"UCX_TCP_MAX_NUM_EPS", "inf"},
      {"UCX_MODULES", "^cuda"},
      // It looks beside itself first. A bundle must not then look where UCX was once installed.
      {"UCX_MODULE_DIR", "/dev/null"},
      {"UCC_CL_BASIC_TLS", "ucp"},
      // A peer may need this task to make progress when it has no request of its own left.
      {"UCC_THROTTLE_PROGRESS", "0"}};
  for (auto [name, value] : defaults)
    setenv(name, value, /*overwrite=*/0);
  // With a higher radix, each task may add a small sum up in an order of its own.
  setenv("UCC_TL_UCP_ALLREDUCE_KN_RADIX", "2", /*overwrite=*/1);
}

void *openLibrary(const std::string &interface) {
  configure(interface);
  void *handle = dlopen("libucc.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw std::runtime_error(std::format("a cluster of CPUs needs UCC, which cannot be loaded: {}; "
                                         "compile with --bundle for hosts that lack mlc",
                                         dlerror()));
  return handle;
}

struct Ucc {
  void *handle; ///< It is never closed.

  void *symbol(const char *name) const {
    if (void *found = dlsym(handle, name))
      return found;
    throw std::runtime_error(std::format("this version of UCC lacks {}", name));
  }

#define MLC_UCC_FUNCTION(name)                                                                     \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(#name));
  MLC_UCC_FUNCTION(ucc_status_string)
  MLC_UCC_FUNCTION(ucc_lib_config_read)
  MLC_UCC_FUNCTION(ucc_lib_config_release)
  MLC_UCC_FUNCTION(ucc_init_version)
  MLC_UCC_FUNCTION(ucc_finalize)
  MLC_UCC_FUNCTION(ucc_context_config_read)
  MLC_UCC_FUNCTION(ucc_context_config_release)
  MLC_UCC_FUNCTION(ucc_context_create)
  MLC_UCC_FUNCTION(ucc_context_progress)
  MLC_UCC_FUNCTION(ucc_context_destroy)
  MLC_UCC_FUNCTION(ucc_team_create_post)
  MLC_UCC_FUNCTION(ucc_team_create_test)
  MLC_UCC_FUNCTION(ucc_team_destroy)
  MLC_UCC_FUNCTION(ucc_collective_init)
  MLC_UCC_FUNCTION(ucc_collective_post)
  MLC_UCC_FUNCTION(ucc_collective_finalize)
#undef MLC_UCC_FUNCTION
};

/// The first call opens it, for that network.
const Ucc &ucc(const std::string &interface = "") {
  static const Ucc api{openLibrary(interface)};
  return api;
}

void check(ucc_status_t status, const char *doing) {
  if (status < 0)
    throw std::runtime_error(
        std::format("UCC cannot {}: {}; UCC_LOG_LEVEL=warn and UCX_LOG_LEVEL=warn show more", doing,
                    ucc().ucc_status_string(status)));
}

/// How the tasks learn each other's addresses. It is done when it returns.
ucc_oob_coll_t exchangeThrough(cluster::Cluster &cluster) {
  auto allGather = [](void *own, void *all, size_t bytes, void *cluster, void **request) {
    try {
      auto *to = static_cast<char *>(all);
      for (const std::string &part : static_cast<cluster::Cluster *>(cluster)->allGather(
               std::string(static_cast<char *>(own), bytes)))
        to += part.copy(to, bytes);
      *request = cluster;
      return UCC_OK;
    } catch (const std::exception &) {
      return UCC_ERR_NO_MESSAGE; // The cluster's verdict says why.
    }
  };
  auto isDone = [](void *) { return UCC_OK; };
  return {allGather,
          isDone,
          isDone,
          &cluster,
          static_cast<uint32_t>(cluster.size()),
          static_cast<uint32_t>(cluster.rank())};
}

} // namespace

UccTeam::UccTeam(cluster::Cluster &cluster) {
  const Ucc &api = ucc(cluster.networkInterface());
  ucc_lib_config_h libraryConfig = nullptr;
  check(api.ucc_lib_config_read(nullptr, nullptr, &libraryConfig), "read its settings");
  ucc_lib_params_t libraryParameters{UCC_LIB_PARAM_FIELD_THREAD_MODE, UCC_THREAD_MULTIPLE};
  ucc_status_t status = api.ucc_init_version(UCC_API_MAJOR, UCC_API_MINOR, &libraryParameters,
                                             libraryConfig, &library);
  api.ucc_lib_config_release(libraryConfig);
  check(status, "start");

  // Only the team gets the exchange. A context that has one ends in a barrier, which a dead task
  // would never reach.
  ucc_context_config_h contextConfig = nullptr;
  check(api.ucc_context_config_read(library, nullptr, &contextConfig), "read its settings");
  ucc_context_params_t contextParameters{};
  status = api.ucc_context_create(library, &contextParameters, contextConfig, &context);
  api.ucc_context_config_release(contextConfig);
  check(status, "open the network");

  // Given an id, the tasks need not agree on one, and so nothing here waits inside UCC.
  ucc_team_params_t teamParameters{.mask = UCC_TEAM_PARAM_FIELD_OOB | UCC_TEAM_PARAM_FIELD_EP |
                                           UCC_TEAM_PARAM_FIELD_EP_RANGE | UCC_TEAM_PARAM_FIELD_ID,
                                   .ep = static_cast<uint64_t>(cluster.rank()),
                                   .ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG,
                                   .oob = exchangeThrough(cluster),
                                   .id = 1};
  status = api.ucc_team_create_post(&context, 1, &teamParameters, &team);
  while (status >= 0 && (status = api.ucc_team_create_test(team)) == UCC_INPROGRESS) {
    cluster.throwIfOver();
    progress();
  }
  cluster.throwIfOver();
  check(status, "join the tasks");
}

UccTeam::~UccTeam() {
  while (ucc().ucc_team_destroy(team) == UCC_INPROGRESS) {
  }
  ucc().ucc_context_destroy(context);
  ucc().ucc_finalize(library);
}

ucc_coll_req_h UccTeam::post(ucc_coll_args_t arguments) {
  ucc_coll_req_h request = nullptr;
  check(ucc().ucc_collective_init(&arguments, &request, team), "prepare a collective");
  check(ucc().ucc_collective_post(request), "start a collective");
  return request;
}

void UccTeam::progress() { ucc().ucc_context_progress(context); }

bool UccTeam::finish(ucc_coll_req_h request) {
  ucc_status_t status = ucc_collective_test(request);
  check(status, "reach another task");
  if (status == UCC_OK)
    ucc().ucc_collective_finalize(request);
  return status == UCC_OK;
}

} // namespace mlc::cpu
