"""Any number of replicas gives the numbers that one gives."""

import math
import re

import numpy as np
import pytest
from model_json import functional, input_layer, keras_object, layer, sequential
from random_graph import RandomGraph
from weight_files import weights_in

KERNEL = "dense/vars/0"
TABLE = "embedding/vars/0"
GAMMA, BETA, MOVING_MEAN, MOVING_VARIANCE = (
    f"batch_normalization/vars/{index}" for index in range(4)
)


def train(program, data, *flags):
    """Returns the logs of each epoch, without their times, and the weights at the end."""
    path = program.folder / "trained.weights.h5"
    epochs = program.train(data, "--save-weights", path, *flags)
    for logs in epochs:
        del logs["seconds"]
    return epochs, weights_in(path)


def assert_same_training(actual, expected, what):
    for logs, wanted in zip(actual[0], expected[0], strict=True):
        assert logs == pytest.approx(wanted, rel=1e-4), what
    assert actual[1].keys() == expected[1].keys()
    for name, wanted in expected[1].items():
        np.testing.assert_allclose(
            actual[1][name],
            wanted,
            rtol=1e-4,
            atol=1e-5,
            equal_nan=False,
            err_msg=f"{what}: {name}",
        )


@pytest.fixture
def replicated(compile_model):
    def compile_(model, replicas, batch, *flags):
        return compile_model(model, "--replicas", replicas, "--batch-size", batch, *flags)

    return compile_


def one_weight(start, metrics=None, optimizer=None, **dense):
    """y = w x, under mean squared error and SGD at 0.1."""
    initializer = keras_object("Constant", value=start)
    return sequential(
        input_layer(1),
        layer("Dense", "line", units=1, use_bias=False, kernel_initializer=initializer, **dense),
        optimizer=keras_object("SGD", learning_rate=0.1, **optimizer or {}),
        loss="mse",
        metrics=metrics,
    )


def fit_constant(program, targets):
    """One epoch with every x at 1. Returns the loss and the weight."""
    (logs,), weights = train(program, {"x": np.ones(len(targets)), "y": targets}, "--no-shuffle")
    return logs["loss"], weights[KERNEL].item()


@pytest.mark.parametrize("replicas", [2, 8])
def test_every_row_counts_the_same_in_uneven_shards(replicated, replicas):
    program = replicated(one_weight(0), replicas, 5)
    assert fit_constant(program, [1, 1, 1, 1, 6]) == pytest.approx((8, 0.4))


def test_a_regularizer_counts_once(replicated):
    program = replicated(one_weight(1, kernel_regularizer=keras_object("L2", l2=0.1)), 4, 4)
    assert fit_constant(program, [1, 1, 1, 1]) == pytest.approx((0.1, 0.98))


@pytest.mark.parametrize("setting", ["clipnorm", "global_clipnorm", "clipvalue"])
def test_clipping_sees_the_whole_gradient(replicated, setting):
    """The shards give 5 and -4, which would cancel if each were clipped to 2."""
    program = replicated(one_weight(0, optimizer={setting: 2}), 2, 2)
    assert fit_constant(program, [-5, 4])[1] == pytest.approx(-0.1)


def test_metrics_add_counts_and_divide_last(replicated):
    """The first replica has its three rows right, and the second its two wrong."""
    program = replicated(one_weight(1, ["accuracy", "precision", "recall"]), 2, 5)
    (logs,) = program.train({"x": [1, 1, 1, 1, 0], "y": [1, 1, 1, 0, 1]}, "--no-shuffle")
    assert (logs["accuracy"], logs["precision"], logs["recall"]) == pytest.approx((0.6, 0.75, 0.75))


@pytest.mark.parametrize(("flags", "variance"), [([], 3.5), (["--local-batch-norm"], 1)])
def test_batch_statistics_cover_all_replicas_unless_told(replicated, flags, variance):
    model = sequential(input_layer(1), layer("BatchNormalization", "norm", momentum=0.9))
    data = {"x": [0, 2, 10, 12], "y": [0, 0, 0, 0]}
    _, weights = train(replicated(model, 2, 4, *flags), data, "--no-shuffle")
    assert weights[MOVING_MEAN].item() == pytest.approx(0.6)
    assert weights[MOVING_VARIANCE].item() == pytest.approx(variance)


def test_a_repeated_id_is_one_update(replicated):
    """Each use of a row has the gradient -0.5. Adagrad must square their sum, not each."""
    model = sequential(
        input_layer(dtype="int32"),
        layer("Embedding", "table", input_dim=10, output_dim=1, embeddings_initializer="zeros"),
        optimizer=keras_object("Adagrad", learning_rate=1, initial_accumulator_value=1),
        loss="mse",
    )
    data = {"x": [3, 3, 3, 7], "y": [1, 1, 1, 1]}
    _, weights = train(replicated(model, 2, 4), data, "--no-shuffle")
    expected = np.zeros((10, 1))
    expected[3], expected[7] = 1.5 / math.sqrt(1 + 2.25), 0.5 / math.sqrt(1 + 0.25)
    assert weights[TABLE] == pytest.approx(expected)


def normalized_dense(*shape):
    return sequential(
        input_layer(*shape),
        layer("Dense", "mix", units=2, activation="tanh", use_bias=False),
        layer("BatchNormalization", "norm", momentum=0.5),
        optimizer=keras_object("SGD", learning_rate=0.1),
        loss="mse",
    )


def test_a_replica_without_rows_adds_nothing(replicated):
    numbers = np.random.default_rng(0)
    data = {"x": numbers.normal(size=(17, 3)), "y": numbers.normal(size=(17, 2))}
    one, two, four = (
        train(replicated(normalized_dense(3), replicas, 16), data, "--epochs", 2)
        for replicas in (1, 2, 4)
    )
    assert_same_training(two, one, "2 replicas")
    assert_same_training(four, one, "4 replicas")


@pytest.mark.parametrize("replicas", [1, 2, 3])
def test_evaluation_counts_the_last_rows(replicated, tmp_path, replicas):
    predicted, actual = np.random.default_rng(0).integers(0, 2, (2, 1000)).astype(bool)
    cells = {
        "true_positives": predicted & actual,
        "false_positives": predicted & ~actual,
        "true_negatives": ~predicted & ~actual,
        "false_negatives": ~predicted & actual,
    }
    program = replicated(one_weight(1, list(cells)), replicas, 48)
    data = {"x": predicted, "y": actual}
    train(program, data, "--learning-rate", 0)
    logs = program.evaluate(data, "--weights", tmp_path / "trained.weights.h5")
    assert {name: logs[name] for name in cells} == {name: cells[name].sum() for name in cells}


def test_predictions_keep_their_number_and_order(replicated, tmp_path):
    model = functional(
        input_layer(2),
        layer("Dense", "total", "input", units=1, kernel_initializer="ones"),
        layer("Rescaling", "doubled", "input", scale=2),
        outputs=["total", "doubled"],
    )
    program = replicated(model, 3, 4)
    x = np.arange(22).reshape(11, 2)
    train(program, {"input": x, "total": x[:, 0], "doubled": x}, "--learning-rate", 0)
    predictions = program.predict({"input": x}, "--weights", tmp_path / "trained.weights.h5")
    assert predictions["total"].tolist() == x.sum(axis=1, keepdims=True).tolist()
    assert predictions["doubled"].tolist() == (2 * x).tolist()


def test_dropout_masks_all_differ_and_ignore_the_replicas(replicated):
    """Each row of data has a row of ones in two tables, which moves where dropout keeps it."""
    ones = {"input_dim": 16, "output_dim": 1024, "embeddings_initializer": "ones"}
    model = functional(
        input_layer(dtype="int32"),
        layer("Embedding", "first", "input", **ones),
        layer("Embedding", "second", "input", **ones),
        layer("Dropout", "a", "first", rate=0.5),
        layer("Dropout", "b", "second", rate=0.5),
        outputs=["a", "b"],
        optimizer=keras_object("SGD", learning_rate=1),
        loss="mse",
    )
    data = {"input": np.arange(16), "a": np.zeros((16, 1024)), "b": np.zeros((16, 1024))}

    def masks(replicas):
        """For two layers, two steps and eight rows."""
        _, tables = train(replicated(model, replicas, 8), data, "--no-shuffle")
        return np.concatenate(list(tables.values())) != 1

    kept = masks(1)
    agreement = (kept[:, None] == kept).mean(axis=-1)[np.triu_indices(32, 1)]
    assert agreement == pytest.approx(0.5, abs=0.08)
    assert (masks(3) == kept).all()
    assert (masks(8) == kept).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_random_graph(replicated, seed):
    batch = [8, 10, 13][seed % 3]
    graph = RandomGraph(seed, rows=2 * batch + 5)

    def run(replicas, *flags):
        program = replicated(graph.model, replicas, batch, *flags)
        validation = program.folder / f"{program.path.name}.data.npz"
        return train(
            program, graph.data, "--epochs", 2, "--seed", seed, "--validation-data", validation
        )

    expected = run(1)
    for index, replicas in enumerate([2, 3, 4, 8]):
        flags = ["--bucket-size", 0] if (index + seed) % 2 else []
        assert_same_training(run(replicas, *flags), expected, f"{replicas} replicas {flags}")


def test_threads_change_no_bit(mlc, write_model, replicated):
    path = write_model(
        sequential(
            input_layer(512, 32),
            layer("BatchNormalization", "norm"),
            layer("Dropout", "dropout", rate=0.2),
            layer("Activation", "tanh", activation="tanh"),
            layer("GlobalAveragePooling1D", "mean"),
            layer("Dense", "head", units=2),
        )
    )
    assert " 0 library calls" in mlc("summary", path, "--replicas", 3).stdout
    numbers = np.random.default_rng(0)
    data = {"x": numbers.normal(size=(70, 512, 32)), "y": numbers.normal(size=(70, 2))}
    program = replicated(path, 3, 32)
    logs, weights = train(program, data, "--threads", 1)
    for threads in (2, 3, 7):
        other_logs, other_weights = train(program, data, "--threads", threads)
        assert other_logs == logs
        assert all(other_weights[name].tobytes() == weights[name].tobytes() for name in weights)


def test_local_batch_norm_normalizes_each_shard_alone(replicated, tmp_path):
    """The shards have 3, 3 and 2 rows, and then 3, 1 and none."""
    numbers = np.random.default_rng(0)
    x, y = numbers.normal(size=(12, 4, 3)), numbers.normal(size=(12, 4, 2))
    program = replicated(normalized_dense(4, 3), 3, 8, "--local-batch-norm")
    _, start = train(program, {"x": x, "y": y}, "--learning-rate", 0)
    initial = (tmp_path / "trained.weights.h5").rename(tmp_path / "initial.weights.h5")
    (logs,), actual = train(program, {"x": x, "y": y}, "--no-shuffle", "--weights", initial)

    def forward(weights, rows):
        """Returns the loss, and the mean and variance averaged over the rows."""
        hidden = np.tanh(x[rows] @ weights[KERNEL])
        mean, variance = np.empty((2, len(hidden), 1, 2))
        for shard in np.s_[:3, 3:6, 6:][: math.ceil(len(hidden) / 3)]:
            mean[shard], variance[shard] = hidden[shard].mean((0, 1)), hidden[shard].var((0, 1))
        output = (hidden - mean) / np.sqrt(variance + 1e-3) * weights[GAMMA] + weights[BETA]
        return np.mean((output - y[rows]) ** 2), mean.mean((0, 1)), variance.mean((0, 1))

    def gradient(weights, rows, name):
        def loss(change):
            return forward(weights | {name: weights[name] + change}, rows)[0]

        shape = weights[name].shape
        nudges = 1e-6 * np.eye(math.prod(shape)).reshape(-1, *shape)
        return np.reshape([(loss(nudge) - loss(-nudge)) / 2e-6 for nudge in nudges], shape)

    weights, losses = {name: array.astype(float) for name, array in start.items()}, []
    for rows in np.s_[:8, 8:]:
        loss, mean, variance = forward(weights, rows)
        losses.append(loss)
        weights |= {
            name: weights[name] - 0.1 * gradient(weights, rows, name)
            for name in (KERNEL, GAMMA, BETA)
        }
        weights[MOVING_MEAN] = (weights[MOVING_MEAN] + mean) / 2
        weights[MOVING_VARIANCE] = (weights[MOVING_VARIANCE] + variance) / 2
    expected_logs = logs | {"loss": np.average(losses, weights=[8, 4])}
    assert_same_training(([logs], actual), ([expected_logs], weights), "against NumPy")


@pytest.fixture
def summary(mlc, write_model):
    return lambda model, *flags: mlc("summary", write_model(model), *flags).stdout


def amount(summary, label):
    """The number after a label, in bytes or FLOPs."""
    number, unit = re.search(rf"{label} +([\d.]+) (\w+)", summary).groups()
    units = {"B": 1, "KiB": 2**10, "MiB": 2**20, "kFLOP": 1e3, "MFLOP": 1e6, "GFLOP": 1e9}
    return float(number) * units[unit]


def buckets(summary):
    """The collective and the first layer of each."""
    return re.findall(r"^\d+ +(\S+) +(\S+) +[\d.]+ \w+$", summary, re.MULTILINE)


WIDE = sequential(
    input_layer(256),
    *(layer("Dense", name, units=256, use_bias=False) for name in ("first", "second", "third")),
)


@pytest.mark.parametrize(
    ("replicas", "batch", "shards"),
    [
        (4, 32, "4 with 8 rows"),
        (3, 32, "2 with 11 rows, 1 with 10 rows"),
        (8, 5, "5 with 1 row, 3 with none"),
    ],
)
def test_summary_shows_the_shards(summary, replicas, batch, shards):
    text = summary(WIDE, "--replicas", replicas, "--batch-size", batch)
    assert re.search(r"Replicas: +(.*)", text)[1] == shards


def test_work_and_scratch_fall_with_the_replicas(summary):
    model = sequential(
        input_layer(32, 32, 3),
        layer("Conv2D", "conv", filters=8, kernel_size=3, activation="relu"),
        layer("BatchNormalization", "norm"),
        layer("Reshape", "lines", target_shape=[30, -1]),
        layer("SimpleRNN", "rnn", units=8),
    )
    one = summary(model, "--batch-size", 256)
    assert "Exchanged" not in one
    for replicas in (2, 8):
        many = summary(model, "--batch-size", 256, "--replicas", replicas)
        for label in ("Prediction:", "Training step:"):
            assert amount(many, label) * replicas == pytest.approx(amount(one, label), rel=0.02)
        assert amount(many, "state,") * replicas == pytest.approx(amount(one, "state,"), rel=0.1)
        assert "2 collectives that the step waits for" in many


def test_buckets_follow_the_backward_pass(summary):
    """Each gradient has 256 KiB."""
    for flags, first_layers in {
        (): ["third"],
        ("--bucket-size", 0.6): ["third", "first"],
        ("--bucket-size", 0): ["third", "second", "first"],
    }.items():
        text = summary(WIDE, "--replicas", 2, *flags)
        assert buckets(text) == [("sum", name) for name in first_layers]
        assert amount(text, "Exchanged:") == pytest.approx(3 * 2**18, rel=0.001)


@pytest.mark.parametrize(
    "optimizer", ["adagrad", "SGD(clipnorm=1)", "SGD(clipvalue=1)", "Adagrad(global_clipnorm=1)"]
)
def test_larger_tables_need_no_more_scratch_or_exchange(summary, optimizer):
    def cost(entries, replicas):
        sizes = {"input_dim": entries, "output_dim": 16}
        shared = layer("Embedding", "shared", "left", **sizes)
        shared["inbound_nodes"] += layer("Embedding", "shared", "right")["inbound_nodes"]
        model = functional(
            input_layer(2, name="left", dtype="int32"),
            input_layer(3, name="right", dtype="int32"),
            layer("Embedding", "alone", "left", **sizes),
            shared,
            outputs=["alone", "shared"],
        )
        model["config"]["output_layers"].append(["shared", 1, 0])
        text = summary(model, "--replicas", replicas, "--optimizer", optimizer)
        return amount(text, "state,"), text.partition("Exchanged:")[2]

    for replicas in (1, 2):
        assert cost(1_000, replicas) == cost(1_000_000, replicas)


@pytest.mark.parametrize("seed", range(6))
def test_the_placed_program_gathers_only_for_an_embedding(mlc, write_model, seed):
    model = RandomGraph(seed, rows=1).model
    flags = ["--replicas", 4, "--batch-size", 8, "--emit", "mlir", "-o", "-"]
    text = mlc("compile", write_model(model), *flags).stdout
    assert "exec.upload" in text
    assert "exec.download" in text
    collectives = re.findall(r"exec\.start (\w+)", text)
    assert len(collectives) == text.count("exec.wait")
    assert "sum" in collectives
    layers = model["config"]["layers"]
    large_tables = sum(each["config"].get("input_dim", 0) > 8 * 3 for each in layers)
    assert collectives.count("gather") == large_tables
