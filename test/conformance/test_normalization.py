"""The normalization layers, and the merging and activation layers that have masks or weights."""

import h5py
import keras
import numpy as np
import pytest
from keras import layers
from probes import join
from reference import BATCH, ROWS, assert_close, normal


def test_normalization_within_rows(compare):
    x = keras.Input((4, 3, 6))
    candidates = [
        layers.LayerNormalization(),
        layers.LayerNormalization(axis=[1, -1], epsilon=0.1, center=False),
        layers.LayerNormalization(axis=2, scale=False),
        layers.LayerNormalization(axis=[1, 2], rms_scaling=True),
        layers.GroupNormalization(2),
        layers.GroupNormalization(-1, axis=1, scale=False),
        layers.RMSNormalization(axis=[-2, -1]),
        layers.UnitNormalization(axis=[1, 3]),
        layers.Softmax(axis=[1, 2]),
        layers.PReLU("glorot_uniform", shared_axes=[1, 3]),
        layers.ActivityRegularization(l1=0.01, l2=0.02),
        layers.Identity(),
    ]
    branches = [layer(layers.Dense(6, name=f"before_{layer.name}")(x)) for layer in candidates]
    matrix, vector = layers.Dense(4)(layers.Reshape((3, -1))(x)), layers.GlobalMaxPooling2D()(x)
    vector = layers.Dense(4, layers.PReLU("ones"))(vector)
    branches += [
        layers.Dot(-1, normalize=True)([vector, layers.Dense(4)(vector)]),
        layers.Dot((1, 2))([vector, matrix]),
        layers.Dot((2, 1), normalize=True)([matrix, x]),
    ]
    model = join(x, branches)
    model(np.zeros((1, 4, 3, 6)))  # Builds the PReLU within the Dense.
    compare(model, replicas=(3,)).one_step()


def test_a_bias_before_batch_normalization_learns_from_its_other_users(compare):
    x = keras.Input((5, 4, 3))
    stem = layers.DepthwiseConv2D(3, strides=2)(layers.ZeroPadding2D(((0, 2), (1, 1)))(x))
    branches = [
        layers.BatchNormalization()(layers.Conv2D(4, 1)(x)),
        layers.BatchNormalization()(stem),
        layers.BatchNormalization(axis=1)(stem),
        layers.BatchNormalization(trainable=False)(stem),
    ]
    compare(join(x, branches)).everything()


def test_batch_renormalization(compare):
    x = keras.Input((3, 2))
    stem = layers.Dense(4)(x)
    clipping = {"rmin": 0.8, "rmax": 1.1, "dmax": 0.2}
    branches = [
        layers.BatchNormalization(renorm=True, momentum=0.6, renorm_momentum=0.7)(stem),
        layers.BatchNormalization(1, scale=False, renorm=True, renorm_clipping=clipping)(stem),
    ]
    compare(join(x, branches), replicas=(3,)).training()


def test_layers_under_masks(compare, random):
    ids = [keras.Input((5,), dtype="int32", name=name) for name in ("left", "right")]
    words = layers.ReversibleEmbedding(7, 4, mask_zero=True)
    untied = layers.ReversibleEmbedding(6, 4, tie_weights=False, logit_soft_cap=0.05)
    a = layers.Embedding(7, 4, mask_zero=True, embeddings_initializer="he_normal")(ids[0])
    b = layers.Embedding(7, 4, mask_zero=True, embeddings_initializer="he_normal")(ids[1])
    plain = layers.Embedding(7, 4, embeddings_initializer="he_normal")(ids[1])
    sequences = [
        layers.Add()([a, b]),
        layers.Subtract()([a, plain]),
        layers.Multiply()([a, b]),
        layers.Multiply()([a, plain, b]),
        layers.Maximum()([a, b]),
        layers.Minimum()([plain, a]),
        layers.Concatenate()([a, b]),
        layers.Concatenate(axis=1)([a, plain]),
        layers.BatchNormalization(momentum=0.5)(layers.LayerNormalization()(layers.PReLU()(a))),
        words(ids[0]),
    ]
    scores = layers.Flatten()(layers.Dense(1, use_bias=False)(plain))
    branches = [layers.GlobalAveragePooling1D()(x) for x in sequences] + sequences[2:5]
    branches += [layers.Softmax()(scores, mask=keras.ops.not_equal(ids[0], 0))]
    branches += [words(plain, reverse=True), untied(plain, reverse=True)]

    arrays = {name: random.integers(0, 7, (ROWS, 5)) for name in ("left", "right")}
    for array in arrays.values():
        array[:, 1:] *= random.integers(0, 2, (ROWS, 4))
        array[:, 0] = array[:, 0].clip(1)
    compare(join(ids, branches), replicas=(3,), **arrays).one_step()


def test_spectral_normalization(compile_model, random, tmp_path):
    """`fit` on JAX drops the normalized kernel, so the reference takes each step in two parts: a
    call in training mode, which normalizes, and then plain gradient descent."""

    def build(wrap):
        convolution, head = layers.Conv1D(3, 2, activation="tanh"), layers.Dense(2)
        model = keras.Sequential([keras.Input((4, 2)), wrap(convolution, 3), wrap(head, 1)])
        model.compile(keras.optimizers.SGD(0.1), "mse")
        return model

    model, twin = build(layers.SpectralNormalization), build(lambda layer, _: layer)
    x, y = normal(random, model.input_shape), normal(random, model.output_shape)
    model.save_weights(tmp_path / "initial.weights.h5")
    start = model.get_weights()

    for rows in (slice(BATCH), slice(BATCH, 2 * BATCH)):
        model(x[rows], training=True)
        twin.set_weights([weight.numpy() for weight in model.trainable_weights])
        twin.train_on_batch(x[rows], y[rows])
        for weight, value in zip(model.trainable_weights, twin.get_weights(), strict=True):
            weight.assign(value)
    expected = model.get_weights()

    program = compile_model(model, "--batch-size", BATCH, "--replicas", 3)
    flags = "--weights initial.weights.h5 --save-weights saved.weights.h5 --no-shuffle --steps 2"
    program.train({"x": x, "y": y}, *flags.split())
    model.load_weights(tmp_path / "saved.weights.h5")
    for weight, wanted, first in zip(model.weights, expected, start, strict=True):
        assert_close(weight.path, weight.numpy(), wanted, first)


@pytest.mark.parametrize(("version", "mean"), [("2.2.4", 2), ("2.11.0", 2), ("2.15.0", 4)])
def test_older_batch_normalization_counts_masked_steps(compile_model, version, mean):
    masking = {"name": "masking", "batch_input_shape": [None, 2, 1]}
    normalization = {"name": "it", "momentum": 0, "center": False, "scale": False}
    stack = [
        {"class_name": "Masking", "config": masking},
        {"class_name": "BatchNormalization", "config": normalization},
    ]
    model = {"class_name": "Sequential", "config": {"layers": stack}, "keras_version": version}
    program = compile_model(model, "--loss", "mse")
    x = np.array([[[4], [0]]], np.float32)
    program.train({"x": x, "y": x}, "--steps", 1, "--save-weights", "saved.weights.h5")
    with h5py.File(program.folder / "saved.weights.h5") as saved:
        assert_close("moving mean", saved["layers/batch_normalization/vars/0"], [mean])
