"""Fixtures that the tests of signals, clusters and resuming share."""

import contextlib
import signal

import numpy as np
import pytest
import resumable
from clusters import Hosts


@pytest.fixture(scope="session", autouse=True)
def children_heed_signals():
    """A shell that runs the tests in the background has them ignore some signals. A child would
    inherit that, but not a handler."""
    for number in resumable.SIGNALS:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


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


@pytest.fixture
def job(compiled, request, tmp_path):
    """Returns resumable.MODEL's Program for one of resumable.PLACES, with its rows."""
    np.savez(tmp_path / "rows.npz", **resumable.rows())

    def make(place="cpu1", optimizer=resumable.ADAM, batch=8, model=resumable.MODEL):
        flags = [*resumable.FLAGS, *resumable.PLACES[place], "--optimizer", optimizer]
        env = request.getfixturevalue("gpu_sim") if "cuda" in flags else {}
        program = compiled(model, *flags, "--batch-size", str(batch))
        program.env = env
        return program

    return make
