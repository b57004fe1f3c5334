"""Models that show a test what happens inside a program."""

import keras
import numpy as np
from keras import layers


def join(inputs, branches):
    """A model whose output is all that the branches give."""
    return keras.Model(inputs, layers.Concatenate()([layers.Flatten()(x) for x in branches]))


def initial_weights(program, model, seed=0):
    """Loads into `model` what the program starts from, and returns the arrays by path."""
    path = program.folder / "start.weights.h5"
    tensors = {"x": model.inputs[0], "y": model.outputs[0]}
    data = {name: np.zeros((1, *tensor.shape[1:])) for name, tensor in tensors.items()}
    program.train(data, "--learning-rate", 0, "--seed", seed, "--save-weights", path)
    model.load_weights(path)
    return {weight.path: weight.numpy() for weight in model.weights}


def probe_training(compile_model, shape, branches):
    """Returns a function that trains on rows of ones, and gives each branch's output, summed.

    A batch normalization without momentum keeps the mean of what it saw in the last step."""
    x = keras.Input(shape)
    probes = [layers.BatchNormalization(momentum=0.0) for _ in branches]
    seen = [probe(layers.Flatten()(f(x))) for f, probe in zip(branches, probes, strict=True)]
    model = keras.Model(x, layers.Concatenate()(seen))
    model.compile(keras.optimizers.SGD(0.0), "mse")
    program = compile_model(model, "--batch-size", 2)
    path = program.folder / "probed.weights.h5"

    def run(rows, *flags):
        data = {"x": np.ones((rows, *shape)), "y": np.zeros((rows, model.output.shape[1]))}
        program.train(data, "--save-weights", path, *flags)
        model.load_weights(path)
        return np.array([rows * probe.moving_mean.numpy().reshape(shape) for probe in probes])

    return run
