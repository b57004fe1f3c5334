"""Opens each library on the command line, uses it well and badly, and writes results.json.

It needs only Python's standard library, and prints nothing of its own.
"""

import ctypes as c
import json
import os
import ssl  # noqa: F401 (It loads this Python's libcrypto before any model asks for one.)
import sys
from pathlib import Path

TRAIN, EVAL = 0, 1
SIZE, COUNT, POINTER = c.c_size_t, c.c_int64, c.c_void_p


def struct(*values):
    """Its size, and then the first of its fields."""

    class Struct(c.Structure):
        _fields_ = [("size", SIZE), *((f"field{i}", type(v)) for i, v in enumerate(values))]

    return c.byref(Struct(c.sizeof(Struct), *values))


def list_of(array):
    return c.pointer(c.pointer(array))


def floats(values):
    return (c.c_float * len(values))(*values)


def process_state():
    """What a library might change behind its host's back."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    # glibc keeps the two signals above 31 for its threads.
    signals = [int(status[key], 16) & ~(3 << 31) for key in ("SigCgt", "SigIgn", "SigBlk")]
    environ = c.POINTER(c.c_char_p).in_dll(c.CDLL(None), "environ")
    variables = []
    while environ[len(variables)]:
        variables.append(environ[len(variables)])
    denormal = sys.float_info.min / 4
    return signals, variables, status["Umask"], status["Cpus_allowed"], Path.cwd(), denormal > 0


class Model:
    def __init__(self, path, threads):
        self.library = c.CDLL(path)
        self.library.mlc_library_image.restype = POINTER
        self.library.mlc_error_message.restype = c.c_char_p
        self.handle = POINTER()
        image = POINTER(self.library.mlc_library_image())
        options = struct(c.c_int32(threads))
        assert self.library.mlc_model_create(image, options, c.byref(self.handle)) == 0

    def attempt(self, name, *arguments):
        """Returns the message if it fails."""
        failed = getattr(self.library, f"mlc_{name}")(self.handle, *arguments)
        return failed and self.library.mlc_error_message().decode()

    def call(self, name, *arguments):
        message = self.attempt(name, *arguments)
        assert not message, message

    def step(self, name, x, y, *outputs):
        inputs = floats([value for row in x for value in row])
        batch = struct(COUNT(len(x)), list_of(inputs), list_of(floats(y)))
        self.call(f"model_{name}_step", batch, *outputs)

    def loss(self, phase):
        value = c.c_double()
        self.call("model_read_metrics", phase, c.byref(value), SIZE(1))
        return value.value

    def evaluate(self, source):
        data = POINTER()
        options = struct(c.pointer(c.c_char_p(source)), SIZE(1))
        assert self.library.mlc_data_open(options, c.byref(data)) == 0
        message = self.attempt("evaluate", data, None)
        self.library.mlc_data_destroy(data)
        return message


def use(model, x, y):
    for start in range(0, len(x), 8):
        model.step("train", x[start : start + 8], y[start : start + 8])
    model.step("eval", x[:3], y[:3])
    predictions, bias = floats([0] * 3), floats([0])
    model.step("predict", x[:3], y[:3], list_of(predictions))
    model.call("model_read_weight", b"value/bias", bias, SIZE(4))
    results = {"loss": model.loss(TRAIN), "val_loss": model.loss(EVAL), "y": list(predictions)}
    model.call("model_write_weight", b"value/bias", floats([bias[0] + 1]), SIZE(4))
    model.step("predict", x[:3], y[:3], list_of(predictions))
    return {**results, "raised": list(predictions)}


def misuse(model):
    """Meets errors of HDF5, libzip, libjpeg, libpng and the checkpoints."""
    model.call("model_save_checkpoint", b"run", COUNT(0))
    messages = []
    for name in "cut.weights.h5", "cut.keras", "run/checkpoint-3.mlc":
        if not Path(name).exists():
            model.call("model_save_weights", name.encode())
        os.truncate(name, 700)
        messages.append(model.attempt("model_load_weights", name.encode(), None))
    messages.append(model.attempt("model_restore_checkpoint", b"run"))
    return [*messages, model.evaluate(b"jpeg"), model.evaluate(b"png")]


def main():
    c.CDLL("libstdc++.so.6")  # As NumPy would.
    before = process_state()
    rows = json.loads(Path("rows.json").read_text())
    models = [Model(path, threads=1) for path in sys.argv[1:]]
    results = {"models": [use(model, **rows) for model in models]}
    results["threads"] = len(list(Path("/proc/self/task").iterdir()))
    results["messages"] = misuse(models[-1])
    for model in models:
        model.library.mlc_model_destroy(model.handle)
    assert process_state() == before
    Path("results.json").write_text(json.dumps(results))


main()
