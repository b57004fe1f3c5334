"""Fixtures that run mlc and the programs that it writes, as a user does."""

import fcntl
import itertools
import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import small_models

ROOT = Path(__file__).resolve().parents[1]
HAS_CUDA = (ROOT / "build" / "lib" / "mlc" / "libdevice.bc").exists()
GPU_SIM = {"LD_LIBRARY_PATH": str(ROOT / "build" / "test" / "gpu_sim" / "lib")}

# Keras reads these when it is imported. Its own folder keeps the user's keras.json out.
os.environ["KERAS_BACKEND"] = "jax"
os.environ["KERAS_HOME"] = str(ROOT / "build" / "test" / "keras")


class Command:
    """An executable that runs in a test's folder, with no environment activated."""

    def __init__(self, path, folder, env=None):
        self.path = path
        self.folder = folder
        self.env = env or {}

    def __call__(self, *args, status=0, env=None, timeout=300, max_file_bytes=None):
        """Runs it, checks its exit status (None accepts any), and returns the finished process."""
        environment = {
            "PATH": os.defpath,
            "HOME": str(self.folder),
            # Tests run side by side, so idle threads must not spin.
            "OMP_WAIT_POLICY": "passive",
            **self.env,
            **(env or {}),
        }

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

        process = subprocess.run(
            [self.path, *map(str, args)],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            preexec_fn=limit_files if max_file_bytes else None,
            timeout=timeout,
            check=False,
        )
        assert status in (None, process.returncode), (
            f"{process.args} exited with {process.returncode}, not {status}:\n{process.stderr}"
        )
        return process


class Program(Command):
    """A compiled model. Data is a path, or a dict of arrays by name."""

    def train(self, data, *flags):
        """Returns the logs of each epoch."""
        output = self("train", "--data", self._file(data), "--json", *flags).stdout
        return [json.loads(line) for line in output.splitlines()]

    def evaluate(self, data, *flags):
        """Returns the logs."""
        return json.loads(self("evaluate", "--data", self._file(data), "--json", *flags).stdout)

    def predict(self, data, *flags):
        """Returns the arrays by name: "y", or one for each output layer."""
        output = self.folder / f"{self.path.name}.predictions.npz"
        self("predict", "--data", self._file(data), "--output", output, *flags)
        with np.load(output) as arrays:
            return dict(arrays)

    def _file(self, data):
        if not isinstance(data, dict):
            return data
        path = self.folder / f"{self.path.name}.data.npz"
        np.savez(path, **data)
        return path


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def gpu_sim():
    """The environment that gives a command four simulated GPUs. Skips without the CUDA toolkit."""
    if not HAS_CUDA:
        pytest.skip("built without the CUDA toolkit")
    return GPU_SIM


@pytest.fixture(scope="session")
def has_cuda():
    """Whether the build found the CUDA toolkit."""
    return HAS_CUDA


@pytest.fixture(scope="session")
def make_once(tmp_path_factory):
    """make_once(name, make) returns a folder that make(folder) has filled, once for all workers."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def make_once_(name, make):
        folder, done = shared / name, shared / f"{name}.done"
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                folder.mkdir(exist_ok=True)
                make(folder)
                done.touch()
        return folder

    return make_once_


@pytest.fixture(scope="session")
def installed(make_once):
    """The prefix of an installation, with a space in its path. Tests must not change it."""

    def install(prefix):
        cmake = Command(ROOT / "build" / "envs" / "toolchain" / "bin" / "cmake", prefix)
        cmake("--install", ROOT / "build", "--prefix", prefix)

    return make_once("installed mlc", install)


@pytest.fixture
def command(tmp_path):
    """Returns the Command for any executable, to run in tmp_path."""
    return lambda path: Command(path, tmp_path)


@pytest.fixture
def tensorflow_python(command):
    """Runs the Python that has TensorFlow, tf_keras and TensorBoard. Each start takes seconds."""
    return command(ROOT / "build" / "envs" / "tensorflow" / "bin" / "python")


@pytest.fixture
def mlc(tmp_path):
    """Runs build/bin/mlc in tmp_path: mlc("compile", "bad.json", status=2).stderr."""
    return Command(ROOT / "build" / "bin" / "mlc", tmp_path)


@pytest.fixture
def write_model(tmp_path):
    """Saves a Keras model, or the dict of its JSON, in tmp_path, and returns the file."""
    numbers = itertools.count()

    def write(model):
        path = tmp_path / f"model{next(numbers)}.json"
        path.write_text(json.dumps(model) if isinstance(model, dict) else model.to_json())
        return path

    return write


@pytest.fixture
def compile_model(mlc, write_model, tmp_path):
    """Compiles a Keras model, the dict of its JSON, or a file, and returns the Program. One for
    CUDA runs on the simulated GPUs."""
    numbers = itertools.count()

    def compile_(model, *flags):
        source = model if isinstance(model, Path) else write_model(model)
        program = tmp_path / f"program{next(numbers)}"
        mlc("compile", source, "-o", program, *flags)
        return Program(program, tmp_path, GPU_SIM if "cuda" in flags else None)

    return compile_


@pytest.fixture(scope="session")
def compile_once(tmp_path_factory):
    """Compiles the dict of a model's JSON, for all the tests that ask, and returns the file."""
    programs = {}

    def compile_(model, *flags):
        key = json.dumps(model), flags
        if key not in programs:
            folder = tmp_path_factory.mktemp("compiled")
            (folder / "model.json").write_text(key[0])
            Command(ROOT / "build" / "bin" / "mlc", folder)("compile", "model.json", *flags)
            programs[key] = folder / "model"
        return programs[key]

    return compile_


@pytest.fixture
def compiled(compile_once, tmp_path):
    """Returns the Program of a model that is compiled once, to run in this test's folder."""
    return lambda model, *flags: Program(compile_once(model, *flags), tmp_path)


@pytest.fixture
def classifier(compiled):
    """The Program of small_models.CLASSIFIER."""
    return compiled(small_models.CLASSIFIER, *small_models.CLASSIFIER_FLAGS)


@pytest.fixture
def regressor(compiled):
    """The Program of small_models.REGRESSOR."""
    return compiled(small_models.REGRESSOR, *small_models.REGRESSOR_FLAGS)
