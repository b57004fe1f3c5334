#include "runtime/api/mlc.h"

#include "test/unit/api/line_model.h"
#include "test/unit/api/statuses.h"
#include "test/unit/testing/files.h"

#include <cmath>
#include <cstddef>
#include <functional>
#include <set>

extern "C" float predict_after_one_step(const mlc_model_image *image, float y);

namespace mlc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ApiTest : public InFolder {
protected:
  void SetUp() override {
    InFolder::SetUp();
    trainedOn = evaluatedOn = {};
    ASSERT_EQ(mlc_model_create(lineModel(), nullptr, &model), MLC_OK) << mlc_error_message();
    write("rows.npy", floatNpy("(10,)", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
    const char *sources[] = {"x=rows.npy", "y=rows.npy"};
    mlc_data_options dataOptions{sizeof dataOptions, {sources, 2}};
    ASSERT_EQ(mlc_data_open(&dataOptions, &data), MLC_OK) << mlc_error_message();
    options.shuffle = false;
  }

  void TearDown() override {
    mlc_data_destroy(data);
    mlc_model_destroy(model);
    InFolder::TearDown();
  }

  float weight() {
    float value = -1;
    EXPECT_OK(mlc_model_read_weight(model, "line/kernel", &value, sizeof value));
    return value;
  }

  void setWeight(float value) {
    EXPECT_OK(mlc_model_write_weight(model, "line/kernel", &value, sizeof value));
  }

  double loss(mlc_phase phase) {
    double value = -1;
    EXPECT_OK(mlc_model_read_metrics(model, phase, &value, 1));
    return value;
  }

  /// Sends every step and epoch to `onEvent`.
  const mlc_callbacks *listening() {
    callbacks.context = this;
    callbacks.progress_seconds = 0;
    callbacks.on_event = [](void *test, const mlc_event *event) {
      return static_cast<ApiTest *>(test)->onEvent(*event);
    };
    return &callbacks;
  }

  /// The job's step at the end of each epoch.
  std::vector<int64_t> epochEnds() {
    std::vector<int64_t> steps;
    onEvent = [&](const mlc_event &event) {
      if (event.kind == MLC_EVENT_EPOCH_END)
        steps.push_back(event.step);
      return true;
    };
    EXPECT_OK(mlc_model_set_learning_rate(model, 0));
    EXPECT_OK(mlc_fit(model, data, &options, listening()));
    return steps;
  }

  mlc_model *model = nullptr;
  mlc_data *data = nullptr;
  mlc_fit_options options = MLC_FIT_OPTIONS_INIT;
  mlc_callbacks callbacks = MLC_CALLBACKS_INIT;
  std::function<bool(const mlc_event &)> onEvent;
};

TEST_F(ApiTest, WorksFromCWithModelsThatShareNothing) {
  EXPECT_EQ(mlc_api_version() / 1000, MLC_API_VERSION_MAJOR);
  EXPECT_FLOAT_EQ(predict_after_one_step(lineModel(), 2), 4);
  EXPECT_EQ(weight(), 0);
}

TEST_F(ApiTest, ChecksTheDevicesUnlessTheHeaderIsTooOldToHaveThem) {
  auto create = [&](const mlc_model_options &given) {
    mlc_model_destroy(model);
    return mlc_model_create(lineModel(), &given, &model);
  };
  mlc_model_options given = MLC_MODEL_OPTIONS_INIT;
  given.devices = "CPU";
  EXPECT_OK(create(given));
  given.devices = "gpu";
  EXPECT_THAT(badInput(create(given)), HasSubstr("compiled for the CPU"));
  given.timeout_seconds = NAN;
  EXPECT_THAT(badInput(create(given)), HasSubstr("the timeout must be 0 or more"));
  given.struct_size = offsetof(mlc_model_options, devices);
  EXPECT_OK(create(given));
  given.threads = 1 << 20;
  EXPECT_THAT(badInput(create(given)), HasSubstr("must be from 0 to 1024"));
}

TEST_F(ApiTest, ReadsTheMetricsForProgressOnlyAsOftenAsAsked) {
  auto distinctLosses = [&](double seconds) {
    std::set<double> losses;
    onEvent = [&](const mlc_event &event) {
      losses.insert(event.metric_values, event.metric_values + event.metric_count);
      return true;
    };
    callbacks.metrics_seconds = seconds;
    EXPECT_OK(mlc_evaluate(model, data, listening()));
    return losses.size();
  };
  EXPECT_EQ(distinctLosses(0), 3);
  EXPECT_EQ(distinctLosses(1e9), 1);
  EXPECT_EQ(distinctLosses(INFINITY), 0);
}

TEST_F(ApiTest, DescribesTheModel) {
  EXPECT_EQ(mlc_model_batch_size(model), 4);
  EXPECT_STREQ(mlc_model_tensor(model, MLC_INPUT, 0)->name, "in");
  const mlc_tensor_info *kernel = mlc_model_tensor(model, MLC_WEIGHT, 0);
  EXPECT_STREQ(kernel->name, "line/kernel");
  EXPECT_THAT(std::vector(kernel->shape, kernel->shape + kernel->rank), ElementsAre(1, 1));
  EXPECT_EQ(kernel->bytes, sizeof(float));
  EXPECT_EQ(mlc_model_tensor(model, MLC_WEIGHT, 1), nullptr);
  EXPECT_STREQ(mlc_model_metric_name(model, 0), "loss");
}

TEST_F(ApiTest, StepsSeeWrittenWeightsScaleAndSampleWeights) {
  float x[] = {2, 4}, y[] = {0, 0}, weights[] = {1, 0};
  const void *inputs[] = {x}, *targets[] = {y};
  const float *sampleWeights[] = {weights};
  mlc_batch batch{sizeof batch, 2, inputs, targets, sampleWeights};
  setWeight(3);
  EXPECT_OK(mlc_model_set_input_scale(model, 0.5));
  EXPECT_OK(mlc_model_eval_step(model, &batch));
  EXPECT_EQ(loss(MLC_EVAL), 9.0 / 2);

  batch.sample_weights = nullptr;
  EXPECT_OK(mlc_model_train_step(model, &batch));
  EXPECT_EQ(loss(MLC_TRAIN), (9.0 + 36) / 2);
  EXPECT_FLOAT_EQ(weight(), 1.5);
  EXPECT_THAT(x, ElementsAre(2, 4));
}

TEST_F(ApiTest, SavesAndLoadsWeightsWithTheirScale) {
  setWeight(3);
  EXPECT_OK(mlc_model_set_input_scale(model, 0.5));
  EXPECT_OK(mlc_model_save_weights(model, "a.weights.h5"));
  EXPECT_OK(mlc_model_set_input_scale(model, 1));
  EXPECT_OK(mlc_model_init(model, 7));
  EXPECT_THAT(badInput(mlc_model_load_weights(model, "rows.npy", nullptr)),
              HasSubstr("not a file of weights"));
  EXPECT_EQ(weight(), 7);
  EXPECT_OK(mlc_model_load_weights(model, "a.weights.h5", nullptr));
  EXPECT_EQ(weight(), 3);
  EXPECT_EQ(mlc_model_input_scale(model), 0.5);
}

TEST_F(ApiTest, RefusesBadArguments) {
  float value = 0;
  mlc_batch batch = MLC_BATCH_INIT;
  batch.rows = 5;
  EXPECT_EQ(badInput(mlc_model_train_step(model, &batch)),
            "a batch must have 1 to 4 rows, but has 5");
  batch.rows = 1;
  EXPECT_EQ(badInput(mlc_model_train_step(model, &batch)), "inputs must not be NULL");
  EXPECT_EQ(badInput(mlc_model_read_weight(model, "line/bias", &value, 4)),
            "the model has no weight named 'line/bias'");
  EXPECT_EQ(badInput(mlc_model_read_weight(model, "line/kernel", &value, 2)),
            "weight 'line/kernel' has 4 bytes, not 2");
  EXPECT_EQ(badInput(mlc_fit(model, nullptr, nullptr, nullptr)), "data must not be NULL");
}

TEST_F(ApiTest, ChecksIdsInTheCallersBuffers) {
  mlc_model_destroy(model);
  ASSERT_EQ(mlc_model_create(lineModelOnIds(), nullptr, &model), MLC_OK) << mlc_error_message();
  float ids[] = {0, 9};
  const void *buffers[] = {ids};
  mlc_batch batch = MLC_BATCH_INIT;
  batch.rows = 2;
  batch.inputs = batch.targets = buffers;
  EXPECT_OK(mlc_model_train_step(model, &batch));

  for (auto [id, text] : {std::pair{10.0F, "10"}, {-1, "-1"}, {0.5, "0.5"}, {NAN, "NaN"}}) {
    ids[1] = id;
    EXPECT_EQ(badInput(mlc_model_train_step(model, &batch)),
              std::string("input 'in', row 1: the id is ") + text +
                  ", but layer 'table' has input_dim=10, so it takes whole numbers from 0 to 9");
  }
  EXPECT_THAT(trainedOn, ElementsAre(0, 9));
}

TEST_F(ApiTest, TakesStructsFromOlderHeadersButNotFromNewer) {
  options.struct_size = offsetof(mlc_fit_options, steps);
  options.epochs = 2;
  options.steps = 1; // Beyond the struct's end.
  EXPECT_THAT(epochEnds(), ElementsAre(3, 6));
  options.struct_size = sizeof options + 8;
  EXPECT_THAT(badInput(mlc_fit(model, data, &options, nullptr)), HasSubstr("newer mlc.h"));
}

TEST_F(ApiTest, StopsAtEpochsOrStepsWhicheverComesFirst) {
  EXPECT_THAT(epochEnds(), ElementsAre(3));
  options.steps = 7;
  EXPECT_THAT(epochEnds(), ElementsAre(3, 6, 7));
  options.epochs = 2;
  EXPECT_THAT(epochEnds(), ElementsAre(3, 6));
  options.epochs = INT64_MAX;
  EXPECT_THAT(epochEnds(), ElementsAre(3, 6, 7));
  options.steps = 0;
  EXPECT_THAT(epochEnds(), ElementsAre());
}

TEST_F(ApiTest, ShortEpochsGoOnThroughTheRows) {
  options.epochs = options.steps_per_epoch = 2;
  EXPECT_THAT(epochEnds(), ElementsAre(2, 4));
  EXPECT_THAT(trainedOn, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3));
}

TEST_F(ApiTest, ValidatesOnTheFirstBatchesOfTheLastRows) {
  options.epochs = 2;
  options.validation_split = 0.8; // 10 * (1 - 0.8) is just under 2, for Keras too.
  options.validation_steps = 1;
  epochEnds();
  EXPECT_THAT(trainedOn, ElementsAre(0, 0));
  EXPECT_THAT(evaluatedOn, ElementsAre(1, 2, 3, 4, 1, 2, 3, 4));
}

TEST_F(ApiTest, ACallbackMaySteerAndStopTheJob) {
  onEvent = [&](const mlc_event &event) {
    setWeight(1);
    return event.step < 2;
  };
  EXPECT_EQ(mlc_fit(model, data, &options, listening()), MLC_STOPPED);
  EXPECT_EQ(trainedOn.size(), 8U);
  EXPECT_EQ(loss(MLC_TRAIN), (1.0 + 4 + 9) / 8); // The second batch met the right weight.
}

TEST_F(ApiTest, AStoppedPredictionLeavesNoFile) {
  onEvent = [](const mlc_event &) { return false; };
  EXPECT_EQ(mlc_predict(model, data, "out.npz", listening()), MLC_STOPPED);
  EXPECT_THAT(filesHere(), ElementsAre("rows.npy"));
}

} // namespace
} // namespace mlc::testing
