"""Two models in one process, and what a library leaves alone there."""

import json
import os
import sys

import numpy as np
import pytest
from library.hosts import (
    CONVOLUTION,
    HERE,
    STRICT,
    TOOLCHAIN,
    build_host,
    compile_library,
    system_tool,
)
from model_json import input_layer, layer, sequential

FLAGS = ["--loss", "mse", "--optimizer", "Adam(learning_rate=0.01)"]


@pytest.fixture
def library(command, installed):
    """Compiles with the installed mlc."""
    mlc = command(installed / "bin" / "mlc")
    return lambda name, *flags: compile_library(mlc, CONVOLUTION, name, *FLAGS, *flags)


@pytest.mark.parametrize(("owner", "target"), [("mlc", "cuda"), ("system", "cpu")])
def test_two_linked_models_train_side_by_side(library, command, request, owner, target):
    env = request.getfixturevalue("gpu_sim") if target == "cuda" else {}
    compiler = command(system_tool("g++") if owner == "system" else TOOLCHAIN / "clang++")
    libraries = [library("first"), library("second", "--replicas", 3, "--target", target)]
    host = build_host(compiler, "two_models.cpp", libraries, "-std=c++11", "-pthread")
    devices = ["gpu:0,1", "gpu:2,3"] if target == "cuda" else ["cpu", "cpu"]
    losses = [float(line) for line in command(host)(*devices, env=env).stdout.split()]
    assert losses == losses[:2] * 3
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)


def as_if_from_another_mlc(library, installed):
    runtime_id = (installed / "lib" / "mlc" / "runtime_id.txt").read_bytes().split()[0]
    assert runtime_id in library.read_bytes()
    library.write_bytes(library.read_bytes().replace(runtime_id, runtime_id[::-1]))
    return library


def test_a_linked_model_of_another_mlc_is_refused(library, command, installed):
    libraries = [library("first"), as_if_from_another_mlc(library("second"), installed)]
    host = build_host(command(TOOLCHAIN / "clang++"), "two_models.cpp", libraries, "-pthread")
    assert "come from different builds of mlc" in command(host)("cpu", "cpu", status=1).stderr


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("HDF5", "H5open"),
        ("protobuf", "_ZN6google8protobuf23ShutdownProtobufLibraryEv"),
        ("oneDNN", "dnnl_version"),
    ],
)
def test_a_host_with_another_version_of_a_dependency_must_bind_deeply(
    library, command, tmp_path, name, symbol
):
    (tmp_path / "other.c").write_text(f"void {symbol}(void) {{ __builtin_trap(); }}\n")
    command(TOOLCHAIN / "clang")("-shared", "-fPIC", "other.c", "-o", "libother.so.0")
    python, arguments = command(sys.executable), [library("net"), tmp_path / "libother.so.0"]
    error = python(HERE / "crowded_host.py", *arguments, os.RTLD_LOCAL, status=1).stderr
    assert f"has another {name}, in '{arguments[1]}'" in error
    python(HERE / "crowded_host.py", *arguments, os.RTLD_DEEPBIND)
    assert (tmp_path / "net.weights.h5").exists()


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        ("categorical_crossentropy", "float target[15]"),
        ("sparse_categorical_crossentropy", "int32_t target[5]"),
    ],
)
def test_the_macros_declare_a_steps_buffers(mlc, command, tmp_path, loss, target):
    model = sequential(input_layer(5, 2), layer("Dense", "tag", units=3, activation="softmax"))
    (tmp_path / "tags.json").write_text(json.dumps(model))
    notes = mlc("compile", "tags.json", "--emit", "library", "--loss", loss, "-o", "net").stderr
    assert "wrote libnet.so and net.h, which declares net_image()" in notes
    (tmp_path / "use.c").write_text(f"""
        #include "net.h"
        extern {target};
        NET_TARGET_0_TYPE target[NET_TARGET_0_SIZE];
        extern float weights[5];
        NET_SAMPLE_WEIGHT_0_TYPE weights[NET_SAMPLE_WEIGHT_0_SIZE];
    """)
    command(TOOLCHAIN / "clang")(*STRICT, "-fsyntax-only", "use.c")


@pytest.mark.parametrize("owner", ["mlc", "system"])
def test_opened_models_match_the_program_and_leave_the_process_alone(
    library, command, compiled, installed, tmp_path, owner
):
    python = command(system_tool("python3") if owner == "system" else sys.executable)
    random = np.random.default_rng(0)
    x, y = random.normal(size=(20, 36)).astype("float32"), random.normal(size=20).astype("float32")
    (tmp_path / "rows.json").write_text(json.dumps({"x": x.tolist(), "y": y.tolist()}))
    for kind, start in {"jpeg": b"\xff\xd8\xff\xe0", "png": b"\x89PNG\r\n\x1a\n"}.items():
        for label in "01":
            (tmp_path / kind / label).mkdir(parents=True)
            (tmp_path / kind / label / f"a.{kind}").write_bytes(start + bytes(40))

    libraries = library("a"), as_if_from_another_mlc(library("b", "--replicas", 2), installed)
    launchers = {"TF_CONFIG": "{", "WORLD_SIZE": "2", "RANK": "1", "SLURM_NTASKS": "x"}
    process = python(HERE / "ctypes_host.py", *libraries, env={**launchers, "OMP_NUM_THREADS": "4"})
    assert process.stdout + process.stderr == ""
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["threads"] == 1
    reasons = ["HDF5", "cut.keras", "damaged", "no whole checkpoint", "JPEG", "PNG"]
    for reason, message in zip(reasons, results["messages"], strict=True):
        assert reason in message

    program = compiled(CONVOLUTION, *FLAGS, "--batch-size", "8")
    [epoch] = program.train({"x": x, "y": y}, "--no-shuffle", "--save-weights", "w.weights.h5")
    predicted = program.predict({"x": x[:3]}, "--weights", "w.weights.h5")["y"][:, 0]
    for result in results["models"]:
        assert result["loss"] == pytest.approx(epoch["loss"], rel=1e-4)
        assert result["val_loss"] == pytest.approx(np.mean((predicted - y[:3]) ** 2), rel=1e-4)
        assert result["y"] == pytest.approx(predicted, abs=1e-4)
        assert result["raised"] == pytest.approx(predicted + 1, abs=1e-4)
