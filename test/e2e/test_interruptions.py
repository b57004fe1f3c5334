"""Kills, signals, full disks and divergence cost a job no good checkpoint, and change no bit."""

import json
import random
import re
import signal
import time

import numpy as np
import pytest
import resumable
from resumable import PLATEAU, RUN, TRAIN, Running, checkpoints, epochs_in, last_weights, train

everywhere = pytest.mark.parametrize("place", resumable.PLACES)


@everywhere
def test_fifty_kills_change_no_bit(job, place, tmp_path):
    program = job(place)
    flags = ["--steps", 555, "--validate-every-steps", 7, *PLATEAU]
    weights, epochs, _ = train(program, *flags, "--callback", "CSVLogger('alone.csv')")
    flags += [*RUN, "--save-checkpoints-steps", 3, "--keep-checkpoint-max", 1]
    flags += ["--callback", "CSVLogger('log.csv')"]
    chance = random.Random(place)
    for kill in range(50):
        with Running(program, *flags) as running:
            running.reach(10 * kill + chance.randint(1, 10))
            time.sleep(chance.uniform(0, 0.002) * chance.randint(0, 1))
            running.process.kill()
            assert running.finish()[0] == -signal.SIGKILL
    assert 480 <= checkpoints(tmp_path / "run")[-1] < 555

    resumed, last_epochs, _ = train(program, *flags)
    assert resumed == weights
    assert (tmp_path / "log.csv").read_text() == (tmp_path / "alone.csv").read_text()
    # A line that came after the newest checkpoint comes again.
    printed = epochs_in((tmp_path / "stdout").read_text()) + last_epochs
    assert {json.dumps(epoch) for epoch in printed} == {json.dumps(epoch) for epoch in epochs}


@everywhere
def test_signals_save_a_checkpoint(job, place, tmp_path):
    program = job(place)
    weights, epochs, _ = train(program, "--epochs", 12)
    for index, number in enumerate(resumable.SIGNALS):
        with Running(program, *RUN, "--epochs", 12) as running:
            running.reach(23 * index + 2)
            running.process.send_signal(number)
            status, rest = running.finish()
        step = checkpoints(tmp_path / "run")[-1]
        assert status == 75
        assert rest.endswith(f"after step {step}; run the same command again to resume\n")
    resumed, last_epochs, _ = train(program, *RUN, "--epochs", 12)
    assert resumed == weights
    assert epochs_in((tmp_path / "stdout").read_text()) + last_epochs == epochs


def test_without_a_folder_a_signal_ends_the_job_as_usual(job):
    with Running(job(), "--epochs", 99) as running:
        running.reach(2)
        running.process.send_signal(signal.SIGUSR1)
        assert running.finish()[0] == -signal.SIGUSR1


def test_a_full_disk_or_a_damaged_file_costs_no_good_checkpoint(job, tmp_path):
    weights, _, _ = train(job(), "--epochs", 3)
    flags = [*RUN, "--save-checkpoints-steps", 5, "--save-summary-steps", 0]
    train(job(), *flags, "--keep-checkpoint-max", 2)
    flags += ["--epochs", 3, "--keep-checkpoint-max", 1]
    error = job()(*TRAIN, *flags, status=1, max_file_bytes=1000).stderr
    assert "error: cannot write the checkpoint 'run/checkpoint-15.mlc': File too large" in error
    assert checkpoints(tmp_path / "run") == [5, 10]

    newest = tmp_path / "run" / "checkpoint-10.mlc"
    newest.write_bytes(newest.read_bytes()[:-1])
    resumed, _, notes = train(job(), *flags)
    assert resumed == weights
    assert re.search(r"checkpoint-10\.mlc.*damaged.*using 'checkpoint-5\.mlc' instead", notes)


@pytest.mark.parametrize("every", [1, 99])
def test_a_diverged_state_is_never_saved(job, tmp_path, every):
    program = job(optimizer="sgd")
    train(program, *RUN)
    flags = [*RUN, "--epochs", 3, "--save-checkpoints-steps", every, "--keep-checkpoint-max", 1]
    error = program(*TRAIN, *flags, "--learning-rate", 3e38, "--scale", 1e-9, status=1).stderr
    assert "error: training diverged" in error
    [step] = checkpoints(tmp_path / "run")
    assert step < 20
    train(program, *RUN, "--steps", step)
    assert np.isfinite(last_weights(program)).all()
