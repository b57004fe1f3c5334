"""The benchmark's plain JAX peer does the work of the Keras models that mlc compiles."""

import json
from dataclasses import replace

import jax
import keras
import numpy as np
import pytest
from keras import layers

from tools.bench.jax_models import Pass, logits
from tools.bench.keras_models import compiled_model
from tools.bench.train_jax import Training
from tools.bench.workloads import WORKLOADS

RANDOM = np.random.default_rng(0)


def every_kind_of_image_layer():
    image = keras.Input((9, 9, 2))
    x = layers.Conv2D(4, 3, 2, activation="relu")(layers.ZeroPadding2D(((0, 1), (2, 0)))(image))
    y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same", use_bias=False)(x))
    x = layers.Activation("relu")(layers.Add()([x, layers.ReLU(0.5)(y)]))
    x = layers.GlobalAveragePooling2D()(layers.MaxPooling2D(2)(x))
    model = keras.Model(image, layers.Dense(10, activation="softmax")(x))
    optimizer = keras.optimizers.SGD(**WORKLOADS["resnet20"].settings)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    return WORKLOADS["resnet20"], model, [RANDOM.normal(size=(6, 9, 9, 2)).astype("float32")]


def tabular():
    workload = WORKLOADS["tabular"]
    return workload, compiled_model(workload), [RANDOM.normal(size=(6, 30)).astype("float32")]


def recommender():
    workload = replace(WORKLOADS["recommender"], tables={"user": 9, "item": 5})
    ids = [RANDOM.integers(0, size, (6, 1), np.int32) for size in workload.tables.values()]
    return workload, compiled_model(workload), ids


def on_tokens(name, middle):
    workload = replace(WORKLOADS[name], input_shape=(5,), tables={"tokens": 11})
    tokens = keras.Input(workload.input_shape, dtype="int32")
    x = middle(layers.Embedding(11, 6)(tokens))
    is_binary = workload.classes == 2
    head = layers.Dense(1, "sigmoid") if is_binary else layers.Dense(workload.classes, "softmax")
    model = keras.Model(tokens, head(x))
    loss = "binary_crossentropy" if is_binary else "sparse_categorical_crossentropy"
    model.compile(getattr(keras.optimizers, workload.optimizer)(**workload.settings), loss)
    return workload, model, [RANDOM.integers(0, 11, (6, 5), np.int32)]


def bidirectional_lstms():
    def middle(x):
        x = layers.Bidirectional(layers.LSTM(3, return_sequences=True))(x)
        return layers.Bidirectional(layers.LSTM(4))(x)

    return on_tokens("bilstm", middle)


def attention_block():
    def middle(x):
        x = layers.LayerNormalization()(x)  # Else the scores would be too small to matter.
        x = layers.Add()([x, layers.MultiHeadAttention(2, 4)(x, x)])
        return layers.GlobalAveragePooling1D()(layers.Dense(7, activation="gelu")(x))

    return on_tokens("transformer", middle)


def in_order_of_keras(weights):
    """An LSTM makes its bias with its kernel, whereas Keras lists it last."""
    names = list(weights)
    for index, name in enumerate(names):
        if name.endswith("/recurrent_kernel"):
            names[index - 1 : index + 1] = name, names[index - 1]
    return [weights[name] for name in names]


@pytest.mark.parametrize(
    "case", [every_kind_of_image_layer, tabular, recommender, bidirectional_lstms, attention_block]
)
def test_three_steps_match_keras(case):
    workload, model, inputs = case()
    y = np.arange(6, dtype=np.int32) % workload.classes
    description = json.loads(model.to_json())
    training = Training(workload, description, np.float32)
    state = training.initial_state(inputs)
    assert len(state["weights"]) == len(model.trainable_weights)
    for ours, theirs in zip(
        in_order_of_keras(state["weights"]), model.trainable_weights, strict=True
    ):
        theirs.assign(ours.reshape(theirs.shape))

    state, _ = jax.jit(training.steps)(state, [np.stack([it] * 3) for it in [*inputs, y]])
    x = inputs if len(inputs) > 1 else inputs[0]
    before = np.asarray(model(x, training=True))
    for _ in range(3):
        model.train_on_batch(x, y)
    scores = logits(description, Pass(state["weights"], {}, jax.random.key(0), np.float32), inputs)
    after = np.asarray(model(x, training=True))
    error = np.abs(model.layers[-1].activation(scores) - after).max()
    assert error < 0.02 * np.abs(after - before).max()
