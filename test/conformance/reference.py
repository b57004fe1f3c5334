"""Holds a compiled model against Keras 3 itself."""

import keras
import numpy as np

# At this size the last batch is short.
ROWS, BATCH = 19, 8
EPOCHS = 2
# For predictions and logs, relative to their size.
VALUE_TOLERANCE = 1e-4
# For weights, relative to what training changed, so that initial values cannot hide an error.
CHANGE_TOLERANCE = 2e-3


def assert_close(what, actual, expected, start=None):
    actual, expected = np.asarray(actual, np.float64), np.asarray(expected, np.float64)
    assert actual.shape == expected.shape, f"{what}: shape {actual.shape}, not {expected.shape}"
    size = np.abs(expected).max()
    if start is None:
        allowed = VALUE_TOLERANCE * size + 1e-6
    else:
        allowed = CHANGE_TOLERANCE * np.abs(expected - start).max() + 1e-6 * (1 + size)
    errors = np.nan_to_num(np.abs(actual - expected), nan=np.inf)
    worst = np.unravel_index(errors.argmax(), errors.shape)
    assert errors[worst] <= allowed, (
        f"{what}{list(map(int, worst))} is {actual[worst]:.7g}, but Keras has "
        f"{expected[worst]:.7g}: off by {errors[worst]:.2g}, with {allowed:.2g} allowed"
    )


def as_scalars(logs):
    """Where Keras logs a vector, mlc logs its mean and then each element."""
    scalars = {name: np.mean(value) for name, value in logs.items()}
    for name, value in logs.items():
        if np.size(value) > 1:
            scalars |= {f"{name}[{index}]": element for index, element in enumerate(value)}
    return scalars


def assert_same_logs(what, actual, expected):
    expected = as_scalars(expected)
    assert actual.keys() - {"epoch", "step", "seconds"} == expected.keys()
    for name, value in expected.items():
        assert_close(f"{what} {name}", actual[name], value)


def normal(random, shape):
    """ROWS rows, for a shape whose first length is the batch's."""
    return random.normal(size=(ROWS, *shape[1:])).astype(np.float32)


def layer_names(tensors):
    return [tensor._keras_history.operation.name for tensor in tensors]


class Comparison:
    """A compiled Keras model and mlc's programs for it, by the flags that set them apart, with the
    same weights and data. Keras runs once for all of them."""

    def __init__(self, model, programs, random, arrays):
        self.model = model
        self.programs = {f"{flags}:": program for flags, program in programs.items()}
        folder = next(iter(programs.values())).folder
        self.saved = folder / "saved.weights.h5"
        self.initial = folder / "initial.weights.h5"

        # Zero biases and unit scales would hide mistakes.
        self.start = [
            weight
            + random.uniform(0.05, 0.25, weight.shape).astype(np.float32) * (weight.ndim == 1)
            for weight in model.get_weights()
        ]
        model.set_weights(self.start)
        model.save_weights(self.initial)

        self.input_names, self.output_names = layer_names(model.inputs), layer_names(model.outputs)
        self.data = dict(arrays)
        names = self.input_names + self.output_names
        for name, tensor in zip(names, model.inputs + model.outputs, strict=True):
            if name not in self.data:
                self.data[name] = normal(random, tensor.shape)

    def _pack(self, structure, names, rows):
        return keras.tree.pack_sequence_as(structure, [self.data[name][rows] for name in names])

    def _arguments(self, rows=slice(None)):
        sequential = isinstance(self.model, keras.Sequential)
        weights = self.data.get("sample_weight")
        return {
            "x": self._pack(0 if sequential else self.model.input, self.input_names, rows),
            "y": self._pack(0 if sequential else self.model.output, self.output_names, rows),
            "sample_weight": None if weights is None else weights[rows],
            "batch_size": BATCH,
            "verbose": 0,
        }

    def predictions(self, weights):
        """Both predict with the weights in this file."""
        self.model.load_weights(weights)
        expected = self.model.predict(self._arguments()["x"], batch_size=ROWS, verbose=0)
        keys = self.output_names if len(self.output_names) > 1 else ["y"]
        for label, program in self.programs.items():
            actual = program.predict(self.data, "--weights", weights)
            for key, array in zip(keys, keras.tree.flatten(expected), strict=True):
                assert_close(f"{label} prediction {key}", actual[key], array)

    def _train(self, program, *flags):
        flags = ("--weights", self.initial, "--save-weights", self.saved, "--no-shuffle", *flags)
        return program.train(self.data, *flags)

    def _assert_same_changes(self, what, expected):
        self.model.load_weights(self.saved)
        for weight, wanted, start in zip(self.model.weights, expected, self.start, strict=True):
            assert_close(f"{what} {weight.path}", weight.numpy(), wanted, start)

    def gradients(self):
        """Needs plain SGD, one step of which at rate 1 subtracts the gradient."""
        rate = self.model.optimizer.learning_rate.numpy()
        self.model.set_weights(self.start)
        self.model.optimizer.learning_rate = 1.0
        self.model.fit(**self._arguments(slice(BATCH)), shuffle=False)
        self.model.optimizer.learning_rate = rate
        stepped = self.model.get_weights()
        for label, program in self.programs.items():
            self._train(program, "--steps", 1, "--learning-rate", 1)
            self._assert_same_changes(f"{label} after one step at rate 1,", stepped)

    def training(self):
        self.model.set_weights(self.start)
        history = self.model.fit(**self._arguments(), epochs=EPOCHS, shuffle=False).history
        trained = self.model.get_weights()
        for label, program in self.programs.items():
            epochs = self._train(program, "--epochs", EPOCHS)
            assert len(epochs) == EPOCHS
            for epoch, logs in enumerate(epochs):
                expected = {name: values[epoch] for name, values in history.items()}
                assert_same_logs(f"{label} epoch {epoch + 1}", logs, expected)
            self._assert_same_changes(f"{label} trained", trained)

    def evaluation(self):
        self.model.load_weights(self.saved)
        expected = self.model.evaluate(**self._arguments(), return_dict=True)
        for label, program in self.programs.items():
            actual = program.evaluate(self.data, "--weights", self.saved)
            assert_same_logs(f"{label} evaluation", actual, expected)

    def one_step(self):
        """For models that Keras is slow to compile, as it would be again for a short batch."""
        self.predictions(self.initial)
        self.gradients()

    def everything(self):
        self.one_step()
        self.training()
        self.predictions(self.saved)
        self.evaluation()
