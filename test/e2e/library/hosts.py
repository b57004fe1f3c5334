"""Builds and runs the programs in this folder, which use a model's library as a user's would."""

import json
import os
import shutil
from pathlib import Path

import pytest
from model_json import input_layer, layer, sequential

HERE = Path(__file__).parent
ENVIRONMENTS = HERE.parents[2] / "build" / "envs"
TOOLCHAIN = ENVIRONMENTS / "toolchain" / "bin"
PATH = os.pathsep.join([str(TOOLCHAIN), str(ENVIRONMENTS / "test" / "bin"), os.defpath])
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

# A grouped convolution calls oneDNN, and dropout needs the seed and the step.
CONVOLUTION = sequential(
    input_layer(3, 3, 4),
    layer("Conv2D", "conv", filters=4, kernel_size=[2, 2], groups=2, activation="tanh"),
    layer("Flatten", "flatten"),
    layer("Dropout", "dropout", rate=0.25),
    layer("Dense", "value", units=1),
)


def system_tool(name):
    """One that knows nothing of mlc's environment."""
    return shutil.which(name, path=os.defpath) or pytest.skip(f"the system has no {name}")


def compile_library(mlc, model, name, *flags):
    """Returns the file, in the folder that `mlc` runs in."""
    (mlc.folder / f"{name}.json").write_text(json.dumps(model))
    mlc("compile", f"{name}.json", "--emit", "library", "--batch-size", 8, *flags)
    return mlc.folder / f"lib{name}.so"


def build_host(compiler, source, libraries, *flags):
    """`compiler` is a Command, whose folder gets the program `host`."""
    for library in libraries:
        flags += (library, f"-I{library.parent}", "-Xlinker", f"-rpath={library.parent}")
    compiler(*STRICT, HERE / source, *flags, "-o", "host")
    return compiler.folder / "host"
