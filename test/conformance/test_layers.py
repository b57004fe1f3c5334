"""Every layer and option. A model runs many side by side, each with weights of its own before or
in it, so that a failure names the branch."""

import keras
import numpy as np
import pytest
from keras import layers, regularizers
from probes import join
from reference import ROWS

ACTIVATIONS = sorted(
    {function.__name__ for function in keras.src.activations.ALL_OBJECTS} - {"threshold"}
)


def test_named_activations(compare, random):
    x = keras.Input((5,))
    # Wide enough to reach each function's every piece, except where it would overflow.
    branches = [
        layers.Dense(
            4,
            name,
            name=name,
            kernel_initializer=keras.initializers.RandomNormal(0, 0.2 if "exp" in name else 2),
        )(x)
        for name in ACTIVATIONS
    ]
    # glu halves its axis, which Keras's own shapes do not know.
    target = random.normal(size=(ROWS, 4 * len(ACTIVATIONS) - 2))
    compare(join(x, branches), concatenate=target).everything()


def test_activation_layers(compare):
    x = keras.Input((3, 5))
    activations = [
        layers.Activation("swish"),
        layers.ELU(0.7),
        layers.LeakyReLU(),
        layers.ReLU(),
        layers.ReLU(max_value=6),
        layers.ReLU(negative_slope=0.1),
        layers.ReLU(max_value=1.5, negative_slope=0.2, threshold=0.4),
        layers.Softmax(),
        layers.Softmax(axis=1),
    ]
    branches = [layer(layers.Dense(4, name=f"before_{layer.name}")(x)) for layer in activations]
    branches.append(layers.Dense(4, layers.LeakyReLU(0.1), use_bias=False)(x))
    compare(join(x, branches)).everything()


@pytest.mark.parametrize("data_format", ["channels_last", "channels_first"])
def test_convolutions(compare, data_format):
    x = keras.Input((7, 6, 3) if data_format == "channels_last" else (3, 7, 6))
    common = {"data_format": data_format}
    stem = layers.Conv2D(4, 1, activation="tanh", **common)(x)
    convolutions = [
        layers.Conv2D(3, (3, 2), activation="relu", **common),
        layers.Conv2D(2, (4, 3), strides=(3, 2), padding="same", use_bias=False, **common),
        layers.Conv2D(6, 2, dilation_rate=(2, 3), padding="same", groups=2, **common),
        layers.DepthwiseConv2D(3, strides=2, padding="same", depth_multiplier=2, **common),
        layers.DepthwiseConv2D((2, 3), dilation_rate=2, **common),
    ]
    compare(join(x, [layer(stem) for layer in convolutions])).everything()


@pytest.mark.parametrize("data_format", ["channels_last", "channels_first"])
def test_pooling_and_padding(compare, data_format):
    x = keras.Input((7, 6, 3) if data_format == "channels_last" else (3, 7, 6))
    common = {"data_format": data_format}
    pools = [
        layers.MaxPooling2D(**common),
        layers.MaxPooling2D((3, 2), strides=(2, 1), padding="same", **common),
        layers.AveragePooling2D((2, 3), **common),
        layers.AveragePooling2D((3, 4), strides=2, padding="same", **common),
        layers.GlobalAveragePooling2D(keepdims=True, **common),
        layers.GlobalMaxPooling2D(**common),
        layers.ZeroPadding2D(((1, 0), (2, 3)), **common),
        layers.Flatten(**common),
    ]
    branches = [
        pool(layers.Conv2D(2, 1, name=f"before_{pool.name}", **common)(x)) for pool in pools
    ]
    compare(join(x, branches)).everything()


def test_batch_normalization(compare):
    x = keras.Input((4, 3, 2))
    stem = layers.Dense(5, "tanh")(x)
    shared = layers.BatchNormalization(momentum=0.6)
    branches = [
        layers.BatchNormalization()(stem),
        layers.BatchNormalization(axis=1, momentum=0.8, epsilon=0.1, scale=False)(stem),
        layers.BatchNormalization(center=False, momentum=0.5)(layers.Flatten()(stem)),
        layers.BatchNormalization(trainable=False)(stem),
        shared(layers.Dense(2, "tanh")(shared(x))),
    ]
    compare(join(x, branches), replicas=(1, 3)).everything()


def test_merges_of_several_inputs(compare, random):
    grid, row = keras.Input((3, 4), name="grid"), keras.Input((2,), name="row", dtype="int32")
    a, b = layers.Dense(4, "tanh")(grid), layers.Dense(4)(grid)
    column, flat = layers.Dense(1)(grid), layers.Dense(4)(row)
    branches = [
        layers.Add()([a, b, flat]),
        layers.Subtract()([a, column]),
        layers.Multiply()([a, a, flat]),
        layers.Average()([a, b, grid]),
        layers.Maximum()([a, b]),
        layers.Minimum()([a, b, grid]),
        layers.Concatenate(axis=1)([a, b]),
    ]
    compare(join([row, grid], branches), row=random.integers(-2, 3, (ROWS, 2))).everything()


def test_sequential_with_rescaling_and_reshaping(compare):
    model = keras.Sequential(
        [
            keras.Input((4, 3)),
            layers.Rescaling([0.5, 2.0, -1.0], offset=0.25),
            layers.Dense(6, "tanh", trainable=False),
            layers.Reshape((2, -1, 3)),
            layers.Dense(2),
            layers.Dropout(0.0),
            layers.Rescaling(1 / 3, offset=np.array([1.0, -1.0])),
            layers.Flatten(),
            layers.Dense(1),
            layers.Reshape(()),
        ]
    )
    compare(model).everything()


def test_simple_rnn(compare):
    x = keras.Input((5, 3))
    sequence, state = layers.SimpleRNN(4, return_sequences=True, return_state=True)(x)
    branches = [
        layers.SimpleRNN(3, "relu", use_bias=False, unroll=True)(sequence),
        layers.SimpleRNN(4, return_sequences=True, go_backwards=True)(x, initial_state=state),
        layers.SimpleRNN(2, go_backwards=True)(sequence),
    ]
    compare(join(x, branches), replicas=(1, 3)).everything()


def test_dictionaries_and_a_shared_layer(compare):
    inputs = {"right": keras.Input((4,), name="right"), "left": keras.Input((4,), name="left")}
    tower = layers.Dense(4, "tanh")
    left, right = tower(inputs["left"]), tower(tower(inputs["right"]))
    outputs = {
        "sum": layers.Dense(2, name="first")(layers.Add()([left, right])),
        "alone": layers.Dense(1, name="second")(left),
    }
    model = keras.Model(inputs, outputs)
    model.compile(
        keras.optimizers.SGD(0.05),
        loss={"sum": "mse", "alone": "mae"},
        loss_weights={"sum": 0.5, "alone": 2.0},
        metrics={"sum": ["mae"]},
    )
    compare(model).everything()


def test_regularizers(compare):
    model = keras.Sequential(
        [
            keras.Input((4, 3, 2)),
            layers.DepthwiseConv2D(2, depthwise_regularizer="l1", bias_regularizer="l2"),
            layers.BatchNormalization(gamma_regularizer=regularizers.L2(0.1)),
            layers.Reshape((3, 4)),
            layers.SimpleRNN(3, recurrent_regularizer=regularizers.L1L2(0.02, 0.03)),
            layers.Dense(4, kernel_regularizer="l2", trainable=False),
            layers.Dense(2, activity_regularizer=regularizers.L1L2(0.05, 0.1)),
        ]
    )
    compare(model, replicas=(1, 3)).everything()


def test_open_lengths_come_from_the_flag(compare, random):
    model = keras.Sequential(
        [
            keras.Input((None, None, 2), name="image"),
            layers.Conv2D(3, 2),
            layers.GlobalMaxPooling2D(),
        ]
    )
    comparison = compare(model, "--input-shape", "4,5,2", image=random.normal(size=(ROWS, 4, 5, 2)))
    comparison.predictions(comparison.initial)


def test_dropout_is_off_outside_training(compare):
    x = keras.Input((5, 3))
    hidden = layers.SimpleRNN(4, dropout=0.5, recurrent_dropout=0.5)(x)
    comparison = compare(keras.Model(x, layers.Dropout(0.5)(hidden, training=True)))
    comparison.predictions(comparison.initial)


def test_odd_graphs(compare):
    """An output that is just an input, one number a row, one time step, and a state as output."""
    number, sequence = keras.Input((), name="number"), keras.Input((1, 1), name="sequence")
    last, state = layers.SimpleRNN(1, return_state=True, name="rnn")(sequence)
    scaled = layers.Multiply()([layers.Flatten()(number), last])
    model = keras.Model([number, sequence], [scaled, layers.Activation(None)(sequence), state])
    model.compile(keras.optimizers.SGD(0.1), ["mse", "mae", "mse"])
    compare(model, replicas=(1, 3)).everything()


def test_a_frozen_model_moves_only_the_statistics_of_trainable_layers(compare):
    model = keras.Sequential(
        [
            keras.Input((4,)),
            layers.BatchNormalization(momentum=0.5),
            layers.Dense(2, kernel_regularizer="l2"),
        ]
    )
    model.trainable = False
    for layer in model.layers:
        layer.trainable = True
    compare(model).training()


def test_shared_statistics_move_in_the_order_of_keras(compare):
    inputs = [keras.Input((3,)) for _ in range(3)]
    outputs = []
    for arrange in (
        lambda a, b, c: [layers.Concatenate()([c, a, b])],
        lambda a, b, c: [layers.Concatenate()([a, layers.Dense(2)(b), c])],
        lambda a, b, c: [layers.Dense(1)(each) for each in (a, c, b)],
    ):
        outputs += arrange(*map(layers.BatchNormalization(momentum=0.5), inputs))
    model = keras.Model(inputs, outputs)
    model.compile(keras.optimizers.SGD(0.02), ["mse"] * len(outputs))
    compare(model).training()
