"""A training job with every kind of state that a checkpoint must hold, and ways to break it off."""

import contextlib
import json
import re
import signal
import socket
import subprocess

import numpy as np
from model_json import layer, sequential
from weight_files import weights_in

MODEL = sequential(
    layer("InputLayer", "features", batch_shape=[None, 4]),
    layer("Dense", "hidden", units=5, activation="tanh"),
    layer("BatchNormalization", "norm"),
    layer("Dropout", "dropout", rate=0.25),
    layer("Dense", "kind", units=3, activation="softmax"),
)
ADAM = "Adam(lr=0.01, beta_1=0.9, epsilon=1e-07)"
FLAGS = ["--loss", "categorical_crossentropy", "--metrics", "accuracy"]
# By the name of a test's case.
PLACES = {
    "cpu1": ["--replicas", "1"],
    "cpu3": ["--replicas", "3"],
    "gpu2": ["--replicas", "2", "--target", "cuda"],
}
ROWS = 75  # 10 steps of 8 rows, the last of them short.
TRAIN = ["train", "--data", "rows.npz", "--json"]
RUN = ["--model-dir", "run"]
PLATEAU = ["--callback", "ReduceLROnPlateau(patience=1, factor=0.9, min_delta=0.05)"]
SIGNALS = [signal.SIGTERM, signal.SIGUSR1, signal.SIGINT, signal.SIGHUP]


def rows():
    x = np.random.default_rng(0).normal(size=(ROWS + 12, 4)).astype("float32")
    y = x[:, :3].argmax(axis=1)
    return {"x_train": x[:ROWS], "y_train": y[:ROWS], "x_test": x[ROWS:], "y_test": y[ROWS:]}


def epochs_in(output):
    return [{**json.loads(line), "seconds": 0} for line in output.splitlines()]


def train(program, *flags):
    """Returns the bytes of the weights, the epochs' logs, and stderr."""
    result = program(*TRAIN, "--save-weights", "w.weights.h5", *flags)
    return (program.folder / "w.weights.h5").read_bytes(), epochs_in(result.stdout), result.stderr


def last_weights(program):
    """All that `train` saved, in one row."""
    return np.concatenate([*weights_in(program.folder / "w.weights.h5").values()], axis=None)


def checkpoints(folder):
    """Their steps, in order."""
    return sorted(int(path.stem.split("-")[1]) for path in folder.glob("checkpoint-*.mlc"))


class Running(contextlib.AbstractContextManager):
    """A job that logs each step. Its stderr holds only a few lines, so it cannot get further than
    that ahead of the test, however the two are scheduled."""

    def __init__(self, program, *flags):
        ours, theirs = socket.socketpair()
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
        ours.settimeout(120)
        with ours, theirs, (program.folder / "stdout").open("a") as stdout:
            self.stderr = ours.makefile("rb", buffering=0)
            self.process = subprocess.Popen(
                [program.path, *TRAIN, "--log-step-count-steps", "1", *map(str, flags)],
                cwd=program.folder,
                env={"OMP_WAIT_POLICY": "passive", **program.env},
                stdout=stdout,
                stderr=theirs,
            )

    def reach(self, step):
        seen = []
        for line in self.stderr:
            seen.append(line)
            if (logged := re.match(rb"Step (\d+)", line)) and int(logged[1]) >= step:
                return
        raise AssertionError(f"the job ended before step {step}: {seen[-5:]}")

    def finish(self):
        """Returns the exit status, and the rest of stderr."""
        rest = self.stderr.read().decode()
        return self.process.wait(), rest

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.stderr.close()
