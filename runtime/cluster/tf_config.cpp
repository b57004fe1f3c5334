#include "runtime/cluster/place.h"
#include "runtime/support/error.h"
#include "runtime/support/json.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <charconv>
#include <format>

namespace mlc::cluster {
namespace {

using Json = nlohmann::json;

/// The types of task that run replicas, in the order of their ranks.
constexpr const char *kRankedTypes[] = {"chief", "master", "worker"};

[[noreturn]] void refuse(std::string_view field, std::string_view expected, const Json &found) {
  throw InputError(std::format(
      "TF_CONFIG: {} must be {}, but is {}; --cluster none runs alone", field, expected,
      found.is_null() ? "missing" : found.dump(-1, ' ', false, Json::error_handler_t::replace)));
}

std::vector<std::string> addressesOf(const Json &cluster, const std::string &type) {
  const Json &list = member(cluster, type);
  if (list.is_null())
    return {};
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string)))
    refuse("cluster." + type, "a list of \"host:port\"", list);
  return list.get<std::vector<std::string>>();
}

/// Scripts often paste the index in as text, which TensorFlow takes too.
int indexOf(const Json &task, const std::string &type, int64_t count) {
  const Json &given = member(task, "index");
  if (given.is_null() && count == 1)
    return 0;
  std::string text = given.is_string() ? given.get<std::string>() : given.dump();
  int index = -1;
  if (std::from_chars(text.data(), text.data() + text.size(), index).ptr !=
          text.data() + text.size() ||
      index < 0 || index >= count)
    refuse("task.index",
           std::format("from 0 to {}, as cluster.{} lists {}", count - 1, type,
                       formatCount(count, "task")),
           given);
  return index;
}

/// Lists the chief and the workers, and returns how many come before the first worker.
int listTasks(const Json &cluster, Place &place) {
  int leaders = 0;
  for (std::string type : kRankedTypes) {
    std::vector<std::string> addresses = addressesOf(cluster, type);
    for (size_t index = 0; index < addresses.size(); ++index) {
      std::string field = std::format("TF_CONFIG: cluster.{}[{}]", type, index);
      Address address = Address::parse(addresses[index], field);
      if (place.names.empty() && address.port == 0)
        throw InputError(std::format("{} is the chief, so it needs a port, but is '{}'", field,
                                     addresses[index]));
      if (place.names.empty())
        place.chief = address;
      place.names.push_back(std::format("{} {} ({})", type, index, address.text()));
      place.job += place.names.back();
      leaders += type != "worker";
    }
  }
  if (leaders > 1)
    refuse("cluster.chief and cluster.master", "one task in all", cluster);
  if (place.names.empty())
    refuse("cluster", "an object with a chief, a master or a worker", cluster);
  return leaders;
}

/// Launchers describe a lone process as task 0. Any other, run alone, would repeat the chief's work
/// and write over its files.
bool needsCluster(const Json &task) {
  const Json &type = member(task, "type"), &index = member(task, "index");
  return type == "ps" || type == "evaluator" || !(index.is_null() || index == 0 || index == "0");
}

bool listsTasks(const Json &object) {
  return std::ranges::any_of(kRankedTypes,
                             [&](const char *type) { return member(object, type).is_array(); });
}

/// Launchers add keys of their own, so unknown ones pass. But tasks that are listed under the wrong
/// key would be left out of the job, whose chief would train without them.
void refuseMisplacedTasks(const Json &config) {
  auto refuseKey = [](const std::string &key, std::string_view meant) {
    throw InputError(std::format("TF_CONFIG lists tasks under '{}', but they belong under '{}'; "
                                 "--cluster none runs alone",
                                 key, meant));
  };
  const Json &cluster = member(config, "cluster");
  if (cluster.empty()) {
    for (const auto &[key, value] : config.items())
      if (listsTasks(value))
        refuseKey(key, "cluster");
    for (std::string type : kRankedTypes)
      if (member(config, type).is_array())
        refuseKey(type, "cluster." + type);
  }
  for (const auto &[key, value] : cluster.items())
    for (std::string type : kRankedTypes)
      if (key != type && (toLower(key) == type || toLower(key) == type + "s"))
        refuseKey("cluster." + key, "cluster." + type);
}

} // namespace

std::optional<Place> parseTfConfig(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == text.npos)
    return std::nullopt;
  Json config;
  try {
    config = Json::parse(text);
  } catch (const Json::exception &error) {
    std::string_view why = error.what();
    throw InputError(std::format("TF_CONFIG is not JSON:{}", why.substr(why.find(']') + 1)));
  }
  if (!config.is_object())
    refuse("its value", "an object", config);
  refuseMisplacedTasks(config);
  const Json &cluster = member(config, "cluster"), &task = member(config, "task");
  if (cluster.empty() && needsCluster(task))
    refuse("cluster", "an object that lists the task " + task.dump(), cluster);
  if (cluster.empty())
    return std::nullopt;

  Place place{.launcher = "TF_CONFIG"};
  int leaders = listTasks(cluster, place);
  if (task.empty() && place.size() == 1)
    return std::nullopt;
  const Json &given = member(task, "type");
  std::string type = given.is_string() ? given.get<std::string>() : "";
  // TensorFlow keeps the evaluator out of the cluster, so it need not be listed.
  if (type == "evaluator") {
    place.role = Role::Evaluator;
    return place;
  }
  if (type != "chief" && type != "master" && type != "worker" && type != "ps")
    refuse("task.type", "chief, master, worker, evaluator or ps", given);
  int64_t count = std::ssize(addressesOf(cluster, type));
  if (count == 0)
    refuse("task.type", "a type that the cluster lists", given);
  int index = indexOf(task, type, count);
  if (type != "ps")
    place.rank = type == "worker" ? leaders + index : 0;
  place.role = type == "ps" ? Role::ParameterServer : place.rank == 0 ? Role::Chief : Role::Worker;
  return place;
}

} // namespace mlc::cluster
