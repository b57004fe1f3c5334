"""What a program needs in order to be linked, and to run."""

import json
import subprocess

import numpy as np
import pytest
from model_json import input_layer, layer, one_dense, sequential

EMBEDDING = sequential(input_layer(2), layer("Embedding", "e", input_dim=500, output_dim=3))
CONVOLUTION = sequential(input_layer(5, 5, 2), layer("Conv2D", "c", filters=3, kernel_size=[2, 2]))
GROUPED = sequential(
    input_layer(5, 5, 4), layer("Conv2D", "c", filters=4, kernel_size=[2, 2], groups=2)
)


def loaded_libraries(program):
    listing = program(env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
    assert "not found" not in listing
    return [line.split()[0].lower() for line in listing.splitlines()]


@pytest.mark.parametrize(
    ("model", "calls_onednn"),
    [(one_dense(), False), (EMBEDDING, False), (CONVOLUTION, False), (GROUPED, True)],
)
def test_a_program_loads_only_what_it_uses(compile_model, model, calls_onednn):
    libraries = " ".join(loaded_libraries(compile_model(model)))
    assert ("libdnnl" in libraries) == calls_onednn
    for name in ("llvm", "mlir", "python", "libomp"):
        assert name not in libraries


def test_compiling_runs_no_other_program(mlc, write_model, tmp_path):
    name = '-odd name, "$HOME" @file'
    mlc("compile", write_model(one_dense()), f"--output={name}", env={"PATH": ""})
    assert "train --data" in subprocess.check_output([tmp_path / name, "--help"], env={}, text=True)


def test_a_program_runs_with_an_empty_environment(compile_model, tmp_path):
    np.savez(tmp_path / "data.npz", x=np.ones((4, 5, 5, 2)), y=np.ones((4, 4, 4, 3)))
    program = compile_model(CONVOLUTION)
    command = [program.path, "train", "--data", tmp_path / "data.npz", "--json"]
    logs = json.loads(subprocess.check_output(command, env={}))
    assert logs["loss"] == program.train(tmp_path / "data.npz")[0]["loss"]


def test_the_oldest_processor_gives_the_same_numbers(compile_model):
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=(50, 4)), "y": random.normal(size=(50, 3))}
    model = one_dense(activation="tanh")
    native, oldest = (
        compile_model(model, *flags).train(data)[0]["loss"] for flags in ([], ["--cpu", "x86-64"])
    )
    assert oldest == pytest.approx(native, rel=1e-5)


def test_an_unknown_processor_is_refused(mlc, write_model):
    error = mlc("compile", write_model(one_dense()), "--cpu", "z80", status=2).stderr
    assert "--cpu: unknown processor 'z80'; use x86-64" in error
