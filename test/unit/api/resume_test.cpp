// Interrupts a job at each of its events in turn, which signals cannot aim at.
#include "runtime/api/mlc.h"

#include "test/unit/api/line_model.h"
#include "test/unit/testing/files.h"

#include <format>

namespace mlc::testing {
namespace {

using ::testing::ElementsAre;

class ResumeTest : public InFolder {
protected:
  /// All that a user can tell of a job, over however many runs it took.
  struct Outcome {
    std::vector<std::string> reports;
    std::vector<float> rows;
    float weight = 0;
    bool operator==(const Outcome &) const = default;
  };

  void SetUp() override {
    InFolder::SetUp();
    write("rows.npy",
          floatNpy("(20,)", {.1F,  .2F,  .3F,  .4F,  .5F,  .6F,  .7F,  .8F,  .9F,  1.F,
                             .15F, .25F, .35F, .45F, .55F, .65F, .75F, .85F, .95F, .05F}));
    const char *sources[] = {"x=rows.npy", "y=rows.npy"};
    mlc_data_options dataOptions{sizeof dataOptions, {sources, 2}};
    ASSERT_EQ(mlc_data_open(&dataOptions, &data), MLC_OK) << mlc_error_message();
    options.validation_split = 0.25; // 4 steps of training, and 2 of validation.
    options.summary_steps = 0;
  }

  void TearDown() override {
    mlc_data_destroy(data);
    InFolder::TearDown();
  }

  /// Runs the job on a new model, and interrupts it at the event of that number, if it has one.
  mlc_status run(int interruptAt = -1) {
    EXPECT_EQ(mlc_model_create(lineModel(), nullptr, &model), MLC_OK);
    mlc_status status = fit(interruptAt);
    mlc_model_destroy(model);
    return status;
  }

  mlc_status fit(int interruptAt = -1) {
    eventsLeft = interruptAt;
    mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
    callbacks.context = this;
    callbacks.progress_seconds = 0;
    callbacks.on_event = [](void *test, const mlc_event *event) {
      return static_cast<ResumeTest *>(test)->onEvent(*event);
    };
    trainedOn = {};
    mlc_status status = mlc_fit(model, data, &options, &callbacks);
    EXPECT_TRUE(status == MLC_OK || status == MLC_STOPPED) << mlc_error_message();
    outcome.rows.insert(outcome.rows.end(), trainedOn.begin(), trainedOn.end());
    mlc_model_read_weight(model, "line/kernel", &outcome.weight, sizeof(float));
    return status;
  }

  /// Every report lowers the rate, so one that is lost or doubled changes the weight.
  bool onEvent(const mlc_event &event) {
    if (event.kind != MLC_EVENT_PROGRESS) {
      outcome.reports.push_back(
          std::format("{} {} at {}: {} {}", event.kind == MLC_EVENT_EPOCH_END ? "end of" : "within",
                      event.epoch, event.step, event.metric_values[0], event.metric_values[1]));
      mlc_model_set_learning_rate(model, mlc_model_learning_rate(model) * 0.9);
    }
    return eventsLeft-- != 0;
  }

  Outcome alone() {
    options.model_dir = nullptr;
    outcome = {};
    run();
    return outcome;
  }

  void startAfresh() {
    std::filesystem::remove_all("run");
    options.model_dir = "run";
    outcome = {};
  }

  void expectEveryInterruptionToBeHarmless() {
    Outcome expected = alone();
    int event = 0;
    for (startAfresh(); run(event) == MLC_STOPPED; startAfresh(), ++event) {
      ASSERT_EQ(run(), MLC_OK);
      EXPECT_EQ(outcome.reports, expected.reports) << "at event " << event;
      EXPECT_TRUE(outcome == expected) << "at event " << event;
    }
    EXPECT_GT(event, 15);
  }

  mlc_model *model = nullptr;
  mlc_data *data = nullptr;
  mlc_fit_options options = MLC_FIT_OPTIONS_INIT;
  Outcome outcome;
  int eventsLeft = -1;
};

TEST_F(ResumeTest, ValidatesEveryFewStepsButOnlyOnceAtAnEpochsEnd) {
  options.steps = 9;
  options.validate_every_steps = 2;
  evaluatedOn = {};
  std::vector<std::string> reports = alone().reports;
  for (std::string &report : reports)
    report.resize(report.find(':'));
  EXPECT_THAT(reports, ElementsAre("within 1 at 2", "end of 1 at 4", "within 2 at 6",
                                   "end of 2 at 8", "end of 3 at 9"));
  EXPECT_EQ(evaluatedOn.size(), 5 * 5);
}

TEST_F(ResumeTest, GoesOnFromAnyEvent) {
  options.steps = 10;
  options.validate_every_steps = 3;
  expectEveryInterruptionToBeHarmless();
}

TEST_F(ResumeTest, GoesOnFromAnyEventOfEpochsThatAreNoPasses) {
  options.epochs = 3;
  options.steps_per_epoch = 3;
  expectEveryInterruptionToBeHarmless();
}

TEST_F(ResumeTest, RaisedTotalsUndoTheEndOfAShortEpoch) {
  options.steps = 12;
  options.validate_every_steps = 3;
  Outcome expected = alone();
  for (int steps : {0, 4, 6}) {
    mlc_status first = MLC_STOPPED;
    // The short job may itself be interrupted, and then finished or not.
    for (int event = 0; first == MLC_STOPPED; ++event)
      for (bool finishes : {false, true}) {
        startAfresh();
        options.steps = steps;
        first = run(event);
        if (finishes)
          run();
        options.steps = 12;
        run();
        EXPECT_EQ(outcome.rows, expected.rows) << steps << " steps, event " << event;
        EXPECT_EQ(outcome.weight, expected.weight) << steps << " steps, event " << event;
      }
  }
}

TEST_F(ResumeTest, TheSameModelDoesNotTakeItsHooksRateForANewOne) {
  options.steps = 12;
  Outcome expected = alone();
  startAfresh();
  ASSERT_EQ(mlc_model_create(lineModel(), nullptr, &model), MLC_OK);
  options.steps = 6;
  fit();
  options.steps = 12;
  fit();
  mlc_model_destroy(model);
  EXPECT_EQ(outcome.weight, expected.weight);
}

TEST_F(ResumeTest, RefusesCheckpointsWithoutAFolder) {
  ASSERT_EQ(mlc_model_create(lineModel(), nullptr, &model), MLC_OK);
  options.checkpoint_steps = 2;
  EXPECT_EQ(mlc_fit(model, data, &options, nullptr), MLC_BAD_INPUT);
  EXPECT_STREQ(mlc_error_message(), "checkpoints need a model folder");
  mlc_model_destroy(model);
}

} // namespace
} // namespace mlc::testing
