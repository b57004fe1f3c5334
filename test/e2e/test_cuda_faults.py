"""The simulator catches faults planted in a real program, by editing the PTX in its file."""

import re

import numpy as np
import pytest
from model_json import input_layer, layer, sequential

FAULT = 86
# The bias's gradient is a sum down 300 rows, which takes several warps.
MODEL = sequential(input_layer(4), layer("Dense", "dense", units=4))
FLAGS = ("--target", "cuda", "--batch-size", "300", "--loss", "mse")


@pytest.fixture
def train_edited(gpu_sim, compile_once, command, tmp_path):
    """Replaces a pattern in the program, keeping its length, and returns how training ended."""
    np.savez(tmp_path / "data.npz", x=np.ones((300, 4)), y=np.ones((300, 4)))

    def train(pattern, replacement, status):
        original = compile_once(MODEL, *FLAGS).read_bytes()
        edited, count = re.subn(pattern, replacement, original)
        assert count > 0
        assert len(edited) == len(original)
        program = tmp_path / "edited"
        program.write_bytes(edited)
        program.chmod(0o755)
        run = command(program)
        return run("train", "--data", "data.npz", env=gpu_sim, status=status).stderr

    return train


def test_an_edit_that_changes_nothing_is_no_fault(train_edited):
    assert "gpu-sim" not in train_edited(rb"bar\.sync \t0;", b"bar.sync  0;", status=0)


def test_a_missing_barrier(train_edited):
    message = train_edited(rb"bar\.sync \t0;", b" " * 12, status=FAULT)
    assert re.search("gpu-sim: .* races with", message)


def test_an_index_off_by_one(train_edited):
    # One stage leaves a number for each row of its tile at this offset, last in shared memory.
    message = train_edited(
        rb"(ld\.shared\.b32 \t%r\d+, \[[^]]+\+)960]", rb"\g<1>964]", status=FAULT
    )
    assert re.search("gpu-sim: .*shared", message)
