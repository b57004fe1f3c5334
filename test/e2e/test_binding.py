"""Real training on several devices, with batches that are large enough to be staged."""

import numpy as np
import pytest
from model_json import input_layer, layer, sequential

WIDTH = 8192


@pytest.fixture
def program(compiled):
    model = sequential(
        input_layer(WIDTH),
        layer("Dense", "hidden", units=8),
        layer("BatchNormalization", "norm"),
        layer("Dense", "head", units=1),
    )
    return compiled(model, "--loss", "mse", "--optimizer", "adam", "--replicas", 3)


@pytest.fixture
def data():
    x = np.random.default_rng(0).standard_normal((150, WIDTH), dtype=np.float32)
    return {"x": x, "y": x[:, :1]}


def test_the_binding_does_not_change_a_bit(program, data):
    # Up to five threads, each device has one. Saving also checks that the replicas agree.
    def train(threads):
        flags = ["--epochs", 3, "--validation-split", 0.3, "--save-weights", "w.weights.h5"]
        program.train(data, *flags, "--threads", threads)
        return (program.folder / "w.weights.h5").read_bytes()

    assert train(1) == train(2) == train(3) == train(5)


def test_staged_batches_cover_each_row_once_and_in_order(program, data):
    program.train(data, "--save-weights", "w.weights.h5")
    weights = ["--weights", "w.weights.h5"]
    predictions = program.predict(data, *weights)["y"]
    backwards = program.predict({"x": data["x"][::-1]}, *weights)["y"]
    np.testing.assert_allclose(backwards[::-1], predictions, atol=1e-5)
    loss = np.mean((predictions - data["y"]) ** 2)
    assert program.evaluate(data, *weights)["loss"] == pytest.approx(loss, rel=1e-4)
