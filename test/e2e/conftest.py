"""Fixtures that the tests of clusters share."""

import contextlib

import numpy as np
import pytest
import resumable
from clusters import Hosts


@pytest.fixture
def hosts(tmp_path):
    with contextlib.closing(Hosts(tmp_path)) as started:
        yield started


@pytest.fixture
def shared_program(compiled, tmp_path):
    """resumable.MODEL for five replicas, which no small number of tasks divides, and its rows."""
    np.savez(tmp_path / "rows.npz", **resumable.rows())
    flags = [*resumable.FLAGS, "--optimizer", resumable.ADAM, "--batch-size", "8"]
    return compiled(resumable.MODEL, *flags, "--replicas", "5")
