#pragma once

#include "runtime/cluster/cluster.h"
#include "runtime/cluster/onlooker.h"

struct mlc_cluster {
  mlc::cluster::Role role;
  std::optional<mlc::cluster::Cluster> tasks;     ///< The chief's or a worker's.
  std::optional<mlc::cluster::Onlooker> onlooker; ///< An evaluator's.
};
