#include "runtime/cluster/place.h"
#include "runtime/support/error.h"

#include <gmock/gmock.h>

#include <format>
#include <map>

namespace mlc::cluster {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Variables = std::map<std::string, std::string>;

std::string describe(const std::optional<Place> &place) {
  if (!place)
    return "alone";
  if (place->rank < 0)
    return place->role == Role::Evaluator ? "evaluator" : "ps";
  EXPECT_EQ(place->role, place->rank == 0 ? Role::Chief : Role::Worker);
  return std::format("{} of {} at {}", place->rank, place->size(), place->chief.text());
}

std::string config(std::string_view cluster, std::string_view type, std::string_view index) {
  return std::format(R"({{"trial": 7, "cluster": {}, "task": {{"type": {}, "index": {}}}}})",
                     cluster, type, index);
}

constexpr auto kWorkers = R"({"worker": ["a:1", "b:2"], "ps": ["p:3"], "other": 5})";
constexpr auto kChief = R"({"worker": ["a:1", "b:2"], "chief": ["[::1]:9"], "evaluator": ["e:4"]})";
constexpr auto kMaster = R"({"worker": ["a:1"], "master": ["m:8"]})";

TEST(TfConfig, TakesEveryDialect) {
  for (const auto &[text, expected] :
       Variables{{"", "alone"},
                 {" {} ", "alone"},
                 {R"({"environment": "cloud", "task": {"type": "master", "index": 0}})", "alone"},
                 {R"({"cluster": {"worker": ["a:1"]}})", "alone"},
                 {config(kWorkers, "\"worker\"", "0"), "0 of 2 at a:1"},
                 {config(kWorkers, "\"worker\"", "\"1\""), "1 of 2 at a:1"},
                 {"\xef\xbb\xbf" + config(kWorkers, "\"worker\"", "1"), "1 of 2 at a:1"},
                 {config("{}", "\"worker\"", "\"0\""), "alone"},
                 {config(kWorkers, "\"ps\"", "0"), "ps"},
                 {config(kWorkers, "\"evaluator\"", "0"), "evaluator"},
                 {config(kChief, "\"evaluator\"", "0"), "evaluator"},
                 {config(kChief, "\"chief\"", "null"), "0 of 3 at [::1]:9"},
                 {config(kChief, "\"worker\"", "0"), "1 of 3 at [::1]:9"},
                 {config(kMaster, "\"master\"", "0"), "0 of 2 at m:8"}})
    EXPECT_EQ(describe(parseTfConfig(text)), expected) << text;
}

TEST(TfConfig, NamesTheFieldThatIsWrong) {
  for (const auto &[text, expected] : Variables{
           {"{'cluster': 1}", "TF_CONFIG is not JSON"},
           {"[1]", "its value must be an object"},
           {R"({"Cluster": {}, "task": {"type": "worker", "index": 1}})", "cluster must be an"},
           {config("{}", "\"evaluator\"", "0"), "cluster must be an object that lists the task"},
           {R"({"clustre": {"worker": ["a:1", "b:2"]}, "task": {"type": "worker", "index": 0}})",
            "under 'clustre', but they belong under 'cluster'"},
           {R"({"worker": ["a:1", "b:2"]})", "belong under 'cluster.worker'"},
           {config(R"({"chief": ["a:1"], "Workers": ["b:2"]})", "\"chief\"", "0"),
            "under 'cluster.Workers', but they belong under 'cluster.worker'"},
           {R"({"cluster": 3})", "cluster must be an object with"},
           {R"({"cluster": {"worker": ["a:1", "b:2"]}})", "task.type must be chief, master"},
           {config(kWorkers, "\"boss\"", "0"), "task.type must be chief, master"},
           {config(kWorkers, "\"chief\"", "0"), "task.type must be a type that the cluster lists"},
           {config(kWorkers, "\"worker\"", "2"), "task.index must be from 0 to 1"},
           {config(kWorkers, "\"worker\"", "-1"), "task.index"},
           {config(kWorkers, "\"worker\"", "0.5"), "task.index"},
           {config(kWorkers, "\"worker\"", "null"), "but is missing"},
           {config(kWorkers, "\"ps\"", "1"), "task.index"},
           {config(R"({"worker": "a:1"})", "\"worker\"", "0"), "cluster.worker must be a list"},
           {config(R"({"worker": ["a"]})", "\"worker\"", "0"), "needs a port"},
           {config(R"({"worker": ["a:1", "b:x"]})", "\"worker\"", "0"), "cluster.worker[1]"},
           {config(R"({"chief": ["a:1", "b:1"]})", "\"chief\"", "0"), "one task in all"}})
    EXPECT_THAT([&] { parseTfConfig(text); }, ThrowsMessage<InputError>(HasSubstr(expected)));
}

/// Later groups add to the earlier ones.
std::optional<Place> placeUnder(std::initializer_list<Variables> groups) {
  clearenv();
  for (const Variables &group : groups)
    for (const auto &[name, value] : group)
      setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
  return findPlace();
}

const Variables kBatchScript = {{"SLURM_JOB_ID", "77"},
                                {"SLURM_NTASKS", "8"},
                                {"SLURM_PROCID", "0"},
                                {"SLURM_JOB_NODELIST", "gpu[01-04]"}};
const Variables kStep = {{"SLURM_STEP_ID", "0"},
                         {"SLURM_STEP_NUM_TASKS", "4"},
                         {"SLURM_STEP_NUM_NODES", "2"},
                         {"SLURM_PROCID", "3"},
                         {"SLURM_STEP_NODELIST", "rack[2-3]n[007,009],other"}};
const Variables kTorchrun = {{"RANK", "5"},
                             {"WORLD_SIZE", "6"},
                             {"LOCAL_WORLD_SIZE", "3"},
                             {"MASTER_ADDR", "head"},
                             {"MASTER_PORT", "29500"}};
const Variables kMpirun = {{"OMPI_COMM_WORLD_RANK", "1"},
                           {"OMPI_COMM_WORLD_SIZE", "2"},
                           {"OMPI_COMM_WORLD_LOCAL_SIZE", "1"}};

TEST(Launchers, SlurmCountsOnlyInAStep) {
  EXPECT_FALSE(placeUnder({kBatchScript}));
  EXPECT_FALSE(placeUnder({kBatchScript, kStep, {{"SLURM_STEP_ID", "4294967290"}}}));
  EXPECT_FALSE(placeUnder({kBatchScript, kStep, {{"SLURM_PTY_PORT", "1234"}}}));
  EXPECT_FALSE(placeUnder({kStep, {{"SLURM_STEP_NUM_TASKS", "1"}, {"SLURM_PROCID", "0"}}}));
  std::optional<Place> first = placeUnder({kBatchScript, kStep});
  EXPECT_THAT(describe(first), HasSubstr("3 of 4 at rack2n007:2"));
  EXPECT_NE(placeUnder({kBatchScript, kStep, {{"SLURM_STEP_ID", "1"}}})->chief.port,
            first->chief.port);
  EXPECT_EQ(describe(placeUnder({kStep, {{"MASTER_ADDR", "ib0"}, {"MASTER_PORT", "5"}}})),
            "3 of 4 at ib0:5");
}

TEST(Launchers, TheInnermostWins) {
  EXPECT_EQ(describe(placeUnder({kBatchScript, kStep, kTorchrun})), "5 of 6 at head:29500");
  EXPECT_THAT(describe(placeUnder({kBatchScript, kStep, kMpirun})), HasSubstr("1 of 2 at gpu01:"));
  EXPECT_EQ(describe(placeUnder({kTorchrun, {{"TF_CONFIG", config(kMaster, "\"worker\"", "0")}}})),
            "1 of 2 at m:8");
  EXPECT_EQ(describe(placeUnder({kTorchrun, {{"TF_CONFIG", ""}}})), "5 of 6 at head:29500");
}

TEST(Launchers, TorchrunKeepsItsOwnPort) {
  int port = placeUnder({kTorchrun, {{"TORCHELASTIC_USE_AGENT_STORE", "True"}}})->chief.port;
  EXPECT_TRUE(port >= 20000 && port < 29000) << port;
}

TEST(Launchers, MpirunNeedsAnAddressOnlyAcrossHosts) {
  EXPECT_THAT([] { placeUnder({kMpirun}); }, ThrowsMessage<InputError>(HasSubstr("-x MLC_CHIEF")));
  EXPECT_EQ(describe(placeUnder({kMpirun, {{"MLC_CHIEF", "h:7"}}})), "1 of 2 at h:7");
  EXPECT_EQ(placeUnder({kMpirun, {{"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}}})->chief.host, "127.0.0.1");
  EXPECT_THAT(
      describe(placeUnder({{{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}, {"MPI_LOCALNRANKS", "3"}}})),
      HasSubstr("2 of 3 at 127.0.0.1:"));
}

TEST(Launchers, ABadRankNamesItsVariable) {
  EXPECT_THAT([] { placeUnder({kTorchrun, {{"RANK", "6"}}}); },
              ThrowsMessage<InputError>(HasSubstr("RANK must be a whole number from 0 to 5")));
}

} // namespace
} // namespace mlc::cluster
