"""Weights in older layouts, and in layers within layers, arrive where Keras puts them."""

import subprocess

import h5py
import keras
import numpy as np
import old_layouts
import pytest
import wrapped_models
from nested_models import assert_same_values, randomize
from weight_files import weights_in


def loaded(program, data, *flags):
    """The weights that the program starts from, by their paths."""
    program.train(data, "--steps", 0, "--save-weights", "start.weights.h5", *flags)
    return weights_in(program.folder / "start.weights.h5")


@pytest.fixture(scope="module")
def old_files(tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("old")
    python = root / "build" / "envs" / "tensorflow" / "bin" / "python"
    subprocess.run([python, old_layouts.__file__], cwd=folder, env={"HOME": folder}, check=True)
    return folder


def test_keras_1(old_files, compile_model, tmp_path):
    program = compile_model(old_files / "keras1.json")
    data = {"x": np.zeros((1, 3, 3, 3)), "y": np.zeros((1, 3))}
    expected = {
        f"sequential/layers/{key}" if key.startswith(("gru", "dense")) else key: value
        for key, value in weights_in(old_files / "flat-converted.weights.h5").items()
    }
    for index in 0, 1:
        expected[f"time_distributed/layer/vars/{index}"] = expected.pop(f"conv2d_2/vars/{index}")
    old_layouts.write(tmp_path / "keras1.h5", old_layouts.NESTED)
    np.testing.assert_equal(loaded(program, data, "--weights", "keras1.h5"), expected)

    # Without TensorFlow's ":0" they are Theano's, which convolves where the others correlate.
    old_layouts.write(tmp_path / "theano.h5", old_layouts.NESTED, suffix="")
    flipped = {
        key: np.flip(value, range(value.ndim - 2)) if value.ndim > 2 else value
        for key, value in expected.items()
    }
    np.testing.assert_equal(loaded(program, data, "--weights", "theano.h5"), flipped)
    warm = loaded(program, data, "--warm-start", "theano.h5")
    for key in "conv2d/vars/0", "bidirectional/backward_layer/cell/vars/1":
        np.testing.assert_equal(warm[key], flipped[key])


def test_cudnn(old_files, compile_model):
    program = compile_model(old_files / "cudnn.json")
    data = {"x": np.zeros((1, 2, 5)), "y": np.zeros((1, 3))}
    np.testing.assert_equal(
        loaded(program, data, "--weights", old_files / "cudnn.h5"),
        weights_in(old_files / "cudnn-converted.weights.h5"),
    )


@pytest.mark.parametrize("generation", [0, 2])
def test_theano_kernels_are_convolved(compile_model, tmp_path, generation):
    """Theano's convolution is NumPy's. Keras 0 also kept a standard deviation."""
    layers = [keras.layers.Conv1D(1, 3, use_bias=False), keras.layers.BatchNormalization(epsilon=0)]
    program = compile_model(keras.Sequential([keras.Input((5, 1)), *layers]))
    signal, kernel = np.array([1.0, 4, 2, 8, 5]), np.array([1.0, 10, 100])
    with h5py.File(tmp_path / "old.h5", "w") as file:
        if generation == 0:
            file.attrs["nb_layers"] = 2
            groups = {
                "layer_0": [kernel.reshape(1, 1, 3, 1)],
                "layer_1": [[1.0], [0.0], [0.0], [2.0]],
            }
        else:
            file.attrs.update(layer_names=["a", "b"], keras_version="2.1.0", backend="theano")
            groups = {"a": [kernel.reshape(3, 1, 1)], "b": [[1.0], [0.0], [0.0], [4.0]]}
        for name, values in groups.items():
            names = [f"param_{index}" for index in range(len(values))]
            file.create_group(name).update(zip(names, values, strict=True))
            file[name].attrs["weight_names"] = names
    predicted = program.predict({"x": signal[None]}, "--weights", "old.h5")["y"]
    np.testing.assert_allclose(predicted.ravel(), np.convolve(signal, kernel, "valid") / 2)


def test_layers_within_layers(compile_model, tensorflow_python, tmp_path):
    model, data = randomize(wrapped_models.build(keras)), wrapped_models.rows()
    for name in "keras.keras", "keras.h5":
        model.save(tmp_path / name)
    randomize(wrapped_models.build(keras, "other_")).save(tmp_path / "keras-other.h5")
    program = compile_model(tmp_path / "keras.keras")
    np.testing.assert_allclose(program.predict(data)["y"], model(data["x"]), rtol=1e-4)
    expected = loaded(program, data)

    for name in "mlc.h5", "mlc.keras", "mlc":
        program.train(data, "--steps", 0, "--save-weights", name)
    for name in "mlc.h5", "mlc.keras":
        assert_same_values(keras.models.load_model(tmp_path / name), model)
    tensorflow_python(wrapped_models.__file__, "mlc.h5", "mlc")

    fresh = compile_model(tmp_path / "keras.h5", "--ignore-weights")
    for name in "keras-other.h5", "tf-other.h5", "tf-other.weights.h5", "tf-other", "mlc":
        np.testing.assert_equal(loaded(fresh, data, "--weights", name), expected, err_msg=name)
    for name in "keras.h5", "mlc.h5", "tf.h5", "tf.keras", "mlc":
        np.testing.assert_equal(loaded(fresh, data, "--warm-start", name), expected, err_msg=name)

    # A model of tf.keras, saved by mlc, is one of Keras 3.
    old = compile_model(tmp_path / "tf.keras")
    old.train(data, "--steps", 0, "--save-weights", "new.keras")
    np.testing.assert_allclose(
        keras.models.load_model(tmp_path / "new.keras")(data["x"]),
        np.load(tmp_path / "tf-y.npy"),
        rtol=1e-4,
    )
