"""Models for the tests of `mlc summary --html`, and what those read from its two outputs."""

import json
import re

from model_json import functional, input_layer, layer, sequential

MLP = sequential(
    input_layer(256),
    layer("Dense", "first", units=512, activation="relu"),
    layer("Dropout", "drop", rate=0.2),
    layer("Dense", "second", units=128, activation="relu"),
    layer("Dense", "head", units=10, activation="softmax"),
)

RESIDUAL = functional(
    input_layer(16, 16, 8),
    layer("Conv2D", "conv1", "input", filters=8, kernel_size=3, padding="same"),
    layer("BatchNormalization", "norm1", "conv1"),
    layer("ReLU", "relu1", "norm1"),
    layer("Conv2D", "conv2", "relu1", filters=8, kernel_size=3, padding="same"),
    layer("BatchNormalization", "norm2", "conv2"),
    layer("Add", "skip", "norm2", "relu1"),
    layer("ReLU", "relu2", "skip"),
    layer("Flatten", "flat", "relu2"),
    layer("Dense", "head", "flat", units=4, activation="softmax"),
)

# The LSTM is one library call, and the SimpleRNN a loop in each direction.
RECURRENT = sequential(
    input_layer(7, dtype="int32"),
    layer("Embedding", "words", input_dim=5000, output_dim=16),
    layer("LSTM", "lstm", units=16, return_sequences=True),
    layer("SimpleRNN", "rnn", units=12),
    layer("Dense", "head", units=1),
    optimizer="adagrad",
)


def tower(name, units, *inputs):
    """A nested model with a layer named "dense", called once on each input."""
    model = sequential(input_layer(6), layer("Dense", "dense", units=units, activation="tanh"))
    nodes = [layer("", name, source)["inbound_nodes"][0] for source in inputs]
    config = model["config"] | {"name": name}
    return {"class_name": "Sequential", "name": name, "config": config, "inbound_nodes": nodes}


def towers():
    """Two inputs, a shared model, namesakes, and two outputs of which one is named "loss"."""
    join = layer("Concatenate", "join", "shared", "shared", "own")
    join["inbound_nodes"][0]["args"][0][1]["config"]["keras_history"][1] = 1
    return functional(
        input_layer(6, name="left"),
        input_layer(6, name="right"),
        tower("shared", 5, "left", "right"),
        tower("own", 3, "right"),
        join,
        layer("Dense", "kind", "join", units=3, activation="softmax"),
        layer("Dense", "loss", "join", units=1),
        outputs=["kind", "loss"],
    )


def chain(length, units=8):
    layers = (layer("Dense", f"d{n}", units=units, activation="tanh") for n in range(length))
    return sequential(input_layer(8), *layers, optimizer="sgd")


def read_plan(page):
    return json.loads(re.search(r'id="plan">(.*?)</script>', page.read_text(), re.DOTALL)[1])
