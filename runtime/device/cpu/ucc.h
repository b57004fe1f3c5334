#pragma once

#include "runtime/cluster/cluster.h"

#include <ucc/api/ucc.h>

namespace mlc::cpu {

/// A UCC team of all the tasks of a cluster. The library is opened on first use, so that a process
/// which is alone never loads it. One thread at a time may use it.
class UccTeam {
public:
  /// Every task makes its own at once.
  explicit UccTeam(cluster::Cluster &cluster);
  UccTeam(const UccTeam &) = delete;
  /// All requests must have ended, in every task.
  ~UccTeam();

  /// All tasks post the same collectives in the same order.
  ucc_coll_req_h post(ucc_coll_args_t arguments);
  void progress();
  /// Frees a request that has ended, and then returns true. Throws if it has failed.
  bool finish(ucc_coll_req_h request);

private:
  ucc_lib_h library = nullptr;
  ucc_context_h context = nullptr;
  ucc_team_h team = nullptr;
};

} // namespace mlc::cpu
