"""Convolution, pooling and resampling of every rank, in both formats."""

import keras
import numpy as np
from keras import layers
from probes import join
from reference import ROWS, assert_close

FIRST = {"data_format": "channels_first"}


def check_branches(compare, by_shape):
    """Runs each layer on an input of its shape, after weights that take its gradient."""
    inputs, branches = [], []
    for shape, candidates in by_shape.items():
        inputs.append(keras.Input(shape))
        branches += [
            layer(layers.PReLU("glorot_uniform", name=f"before_{layer.name}")(inputs[-1]))
            for layer in candidates
        ]
    compare(join(inputs, branches)).one_step()


def test_convolutions_of_every_rank(compare):
    sequence = [
        layers.Conv1D(2, 3, padding="causal", dilation_rate=2, groups=2),
        layers.Conv1D(2, 2, padding="causal", strides=2, activation="softmax", **FIRST),
        layers.DepthwiseConv1D(2, strides=2, depth_multiplier=2, padding="same"),
        layers.SeparableConv1D(3, 2, dilation_rate=2, depth_multiplier=2, **FIRST),
    ]
    image = [layers.SeparableConv2D(2, (3, 2), strides=2, padding="same", use_bias=False)]
    volume = [
        layers.Conv3D(2, (2, 1, 3), strides=(2, 1, 2), padding="same"),
        layers.Conv3D(3, 2, dilation_rate=(2, 1, 1), groups=3, **FIRST),
    ]
    check_branches(compare, {(7, 4): sequence, (5, 4, 3): image, (3, 4, 3, 2): volume})


def test_wide_3x3_convolutions_on_a_blank_background(compare, random):
    """These take Winograd's method, whose rounding must not wake a ReLU on a window of zeros."""
    images = random.normal(size=(ROWS, 10, 11, 16)) * (random.random((ROWS, 10, 11, 1)) < 0.1)
    model = keras.Sequential(
        [
            keras.Input((10, 11, 16), name="images"),
            layers.PReLU("glorot_uniform", shared_axes=[1, 2]),
            layers.Conv2D(16, 3, padding="same", use_bias=False, activation="relu"),
            layers.Conv2D(32, 3, activation="relu"),
            layers.Conv2DTranspose(16, 3),
        ]
    )
    compare(model, replicas=(1, 3), images=images.astype(np.float32)).one_step()


def test_transposed_convolutions(compare):
    sequence = [
        layers.Conv1DTranspose(2, 2, strides=3),
        layers.Conv1DTranspose(2, 1, strides=3, padding="same", **FIRST),
        layers.Conv1DTranspose(2, 2, dilation_rate=3, padding="same"),
    ]
    image = [
        layers.Conv2DTranspose(2, (3, 4), strides=2, padding="same", activation="tanh"),
        layers.Conv2DTranspose(1, (3, 4), strides=(2, 3), padding="same", output_padding=(0, 2)),
        layers.Conv2DTranspose(2, (1, 2), strides=3, padding="same", output_padding=(2, 0)),
        layers.Conv2DTranspose(2, 3, strides=(3, 2), output_padding=1, use_bias=False, **FIRST),
    ]
    volume = [layers.Conv3DTranspose(2, (2, 3, 1), strides=(2, 1, 2))]
    check_branches(compare, {(4, 3): sequence, (3, 2, 3): image, (2, 2, 3, 2): volume})


def test_pooling_of_every_rank(compare):
    sequence = [
        layers.MaxPooling1D(3, strides=2, padding="same"),
        layers.AveragePooling1D(2, strides=1, padding="same", **FIRST),
        layers.AdaptiveAveragePooling1D(4),
        layers.AdaptiveMaxPooling1D(2, **FIRST),
    ]
    image = [layers.AdaptiveMaxPooling2D((3, 2)), layers.AdaptiveAveragePooling2D((2, 4), **FIRST)]
    volume = [
        layers.MaxPooling3D((2, 1, 2), **FIRST),
        layers.AveragePooling3D(3, strides=2, padding="same"),
        layers.GlobalAveragePooling3D(keepdims=True, **FIRST),
        layers.GlobalMaxPooling3D(),
        layers.AdaptiveAveragePooling3D((1, 3, 2)),
        layers.AdaptiveMaxPooling3D(2),
    ]
    check_branches(compare, {(7, 3): sequence, (5, 4, 3): image, (3, 4, 3, 2): volume})


def test_resampling_and_rearranging(compare):
    sequence = [
        layers.UpSampling1D(3),
        layers.Cropping1D((2, 1)),
        layers.ZeroPadding1D((0, 2), **FIRST),
    ]
    image = [
        layers.UpSampling2D((1, 2), **FIRST),
        layers.UpSampling2D((2, 3), interpolation="bilinear", **FIRST),
        *(layers.UpSampling2D((3, 2), interpolation=name) for name in ("bicubic", "lanczos3")),
        layers.UpSampling2D((2, 1), interpolation="lanczos5"),
        layers.Cropping2D(((1, 0), (0, 1)), **FIRST),
        layers.Permute((3, 1, 2)),
    ]
    volume = [
        layers.UpSampling3D((2, 1, 3)),
        layers.Cropping3D(((0, 1), (1, 0), (1, 1))),
        layers.ZeroPadding3D((1, 0, 2), **FIRST),
    ]
    vector = [layers.RepeatVector(3)]
    check_branches(
        compare, {(3,): vector, (5, 2): sequence, (6, 3, 2): image, (2, 2, 3, 2): volume}
    )


def test_interpolations_that_only_tensorflow_has(
    compile_model, tensorflow_python, tmp_path, random
):
    names = ["area", "gaussian", "mitchellcubic"]
    images = random.normal(size=(2, 5, 4, 2)).astype(np.float32)
    np.save(tmp_path / "images.npy", images)
    tensorflow_python(
        "-c",
        "import numpy as np, tensorflow as tf\n"
        "images = np.load('images.npy')\n"
        f"np.savez('resized', **{{n: tf.image.resize(images, (15, 4), n) for n in {names}}})",
    )
    x = keras.Input(images.shape[1:], name="x")
    outputs = [layers.UpSampling2D((3, 1), interpolation=name, name=name)(x) for name in names]
    actual = compile_model(keras.Model(x, outputs)).predict({"x": images})
    with np.load(tmp_path / "resized.npz") as expected:
        for name in names:
            assert_close(name, actual[name], expected[name])
