// Where this process stands in a job, as its launcher says. Nothing else reads those variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlc::cluster {

/// The chief keeps a connection to each, within the usual limit of 1024 open files.
inline constexpr int kMostTasks = 512;

enum class Role : uint8_t { Chief, Worker, Evaluator, ParameterServer };

inline constexpr const char *kIdleParameterServer =
    "this is a ps task, and all-reduce needs no parameter server, so it has nothing to do";

struct Address {
  std::string host;
  int port = 0;

  /// "host", "host:port" or "[::1]:port". Throws `InputError`, which names `origin`.
  static Address parse(std::string_view text, const std::string &origin);
  std::string text() const;
};

struct Place {
  Role role = Role::Chief;
  /// The chief and the workers have ranks, from 0 on. No other task has.
  int rank = -1;
  std::vector<std::string> names; ///< By rank.
  Address chief;
  std::string listenHost; ///< What the chief binds: mostly `chief.host`.
  std::string launcher;   ///< Such as "TF_CONFIG" or "Slurm".
  std::string job;        ///< Tells this job from another at the same address.
  std::string token;

  int size() const { return static_cast<int>(names.size()); }
};

/// Nothing for a process that is alone. Throws `InputError`.
std::optional<Place> findPlace();
/// The part of that which reads TF_CONFIG.
std::optional<Place> parseTfConfig(std::string_view text);

} // namespace mlc::cluster
