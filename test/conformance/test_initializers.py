"""mlc's random numbers are not Keras's, so these compare distributions. All seeds are fixed."""

import keras
import numpy as np
import pytest
from keras import initializers, layers
from probes import initial_weights, join
from scipy import stats

RANDOM_INITIALIZERS = [
    initializers.RandomUniform(-1, 3),
    initializers.RandomNormal(2, 0.5),
    initializers.TruncatedNormal(-1, 2),
    initializers.VarianceScaling(3, "fan_out", "untruncated_normal"),
    "glorot_uniform",
    "glorot_normal",
    "he_uniform",
    "he_normal",
    "lecun_uniform",
    "lecun_normal",
    initializers.HeNormal(input_axes=[0, 1], output_axes=[3]),
]


def side_by_side(shape, branches):
    x = keras.Input(shape)
    model = join(x, [layer(x) for layer in branches])
    model.compile("sgd", "mse")
    return model


def distance(first, second):
    """Kolmogorov and Smirnov's: the largest gap between two samples' distribution functions."""
    return stats.ks_2samp(first.ravel(), second.ravel(), method="asymp").statistic


def test_distributions_are_those_of_keras(compile_model):
    branches = [layers.Conv2D(120, 3, kernel_initializer=each) for each in RANDOM_INITIALIZERS]
    model = side_by_side((3, 3, 40), branches)
    expected = [layer.kernel.numpy() for layer in branches]
    initial_weights(compile_model(model, "--batch-size", 1), model)

    for layer, wanted in zip(branches, expected, strict=True):
        kernel, name = layer.kernel.numpy(), type(layer.kernel_initializer).__name__
        # Samples of one distribution differ by more once in 10,000 tries.
        assert distance(kernel, wanted) < 2.23 * np.sqrt(2 / kernel.size), name
        assert kernel.std() == pytest.approx(wanted.std(), rel=0.02), name
        if name not in ("RandomNormal", "VarianceScaling"):
            assert np.ptp(kernel) == pytest.approx(np.ptp(wanted), rel=0.002), name

    correlations = np.corrcoef([layer.kernel.numpy().ravel() for layer in branches])
    assert np.abs(correlations - np.eye(len(branches))).max() < 0.02


def test_einsum_kernels_count_their_fans_by_the_equation(compile_model):
    x = keras.Input((2, 40))
    attended = layers.MultiHeadAttention(8, 6, use_bias=False)(x, x)
    model = keras.Model(x, layers.EinsumDense("abc,dec->abde", (2, 20, 5))(attended))
    model.compile("sgd", "mse")
    expected = {weight.path: np.ptp(weight.numpy()) for weight in model.weights}
    actual = initial_weights(compile_model(model), model)
    assert {path: np.ptp(it) for path, it in actual.items()} == pytest.approx(expected, rel=0.02)


def test_constant_initializers(compile_model):
    kinds = ["zeros", "ones", initializers.Constant(-2.5), "identity"]
    branches = [layers.Dense(3, kernel_initializer=each) for each in kinds]
    branches.append(
        layers.Dense(2, kernel_initializer="ones", bias_initializer=initializers.Constant([1, -2]))
    )
    model = side_by_side((4,), branches)
    expected = {weight.path: weight.numpy() for weight in model.weights}
    np.testing.assert_equal(initial_weights(compile_model(model), model), expected)


def test_fourier_kernels(compile_model):
    kinds = [
        initializers.STFT("real"),
        initializers.STFT("imag", "hamming", "spectrum", periodic=True),
        initializers.STFT("real", None, None),
    ]
    branches = [layers.Conv1D(5, 8, kernel_initializer=each) for each in kinds]
    model = side_by_side((8, 1), branches)
    expected = [layer.kernel.numpy() for layer in branches]
    initial_weights(compile_model(model), model)
    np.testing.assert_allclose([layer.kernel.numpy() for layer in branches], expected, atol=1e-5)


def test_orthogonal(compile_model):
    initializer = initializers.Orthogonal(gain=2)
    widths = [1, 5, 127, 128, 128, 600]
    branches = [layers.Conv2D(width, 2, kernel_initializer=initializer) for width in widths]
    model = side_by_side((2, 2, 32), branches)
    initial_weights(compile_model(model, "--batch-size", 1), model)

    for layer in branches:
        matrix = layer.kernel.numpy().reshape(128, -1).astype(np.float64)
        np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-5)
    # In a uniformly drawn orthogonal matrix the entries are nearly normal, and so is the trace.
    square = branches[3].kernel.numpy().reshape(128, 128) / 2
    assert distance(square * np.sqrt(128), np.random.default_rng(0).normal(size=10**6)) < 0.015
    assert abs(np.trace(square)) < 4


def test_an_initializers_own_seed_outranks_the_flag(compile_model):
    seeds = {"free": None, "seeded": 7, "twin": 7, "other": 8}
    branches = [
        layers.Dense(4, name=name, kernel_initializer=initializers.HeNormal(seed))
        for name, seed in seeds.items()
    ]
    model = side_by_side((4,), branches)
    program = compile_model(model)
    first, second = (initial_weights(program, model, seed) for seed in (1, 2))
    assert (first["free/kernel"] != second["free/kernel"]).all()
    assert (first["seeded/kernel"] == second["seeded/kernel"]).all()
    assert (first["seeded/kernel"] == first["twin/kernel"]).all()
    assert (first["seeded/kernel"] != first["other/kernel"]).all()


def test_constant_arrays_broadcast(compile_model, random):
    values = [
        random.normal(size=(4, 3)),
        keras.ops.convert_to_tensor(random.normal(size=(4, 1))),
        [[1.0, 2.0, 3.0]],
    ]
    branches = [
        layers.Embedding(4, 3, embeddings_initializer=initializers.Constant(value))
        for value in values
    ]
    model = side_by_side((2,), branches)
    expected = model.get_weights()
    np.testing.assert_array_equal(
        [*initial_weights(compile_model(model), model).values()], expected
    )


def test_none_means_what_it_does_in_keras(compile_model):
    branches = [layers.Dense(50, bias_initializer=None), layers.Dense(2, use_bias=None)]
    model = side_by_side((2,), branches)
    assert branches[0].bias.numpy().std() > 0.05
    assert initial_weights(compile_model(model), model).keys() == {w.path for w in model.weights}
    assert branches[0].bias.numpy().std() > 0.05
