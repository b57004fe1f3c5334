"""A training process that runs only in its turns, so that several share the same cores fairly."""

import contextlib
import json
import math
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, cast

EPOCH_TIMEOUT_SECONDS = 1800.0
# Beside an epoch this long, cold caches and the delay of a signal are nothing.
LONG_EPOCH_SECONDS = 1.0


class ContestantError(Exception):
    """One contestant cannot go on. The others do."""


def failure(what: str, log: Path) -> ContestantError:
    last_lines = log.read_text(errors="replace").strip().splitlines()[-1:]
    return ContestantError(": ".join([what, *last_lines]) + f" (see {log})")


def exit_on_signals() -> None:
    """Unwinding ends the processes that were started, even the paused ones."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))


class Trainer:
    """Runs a command that prints {"seconds": ..., "loss": ...} after each epoch, without end.

    It may add "first_step_at": when its first step ended, by `time.monotonic`.
    """

    def __init__(self, command: Sequence[str], env: Mapping[str, str], log: Path) -> None:
        self.log = log
        self.patience = EPOCH_TIMEOUT_SECONDS  # For the next epoch.
        self.losses: list[float] = []
        self.first_step_seconds: float | None = None
        self._launched = self._paused = time.monotonic()
        with log.open("a") as errors:
            self._process = subprocess.Popen(
                command,
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                process_group=0,
            )
        self._output = cast(IO[bytes], self._process.stdout)

    def fileno(self) -> int:
        """Readable when an epoch, or the process, has ended."""
        return self._output.fileno()

    def warm_up(self) -> None:
        """Waits for the first epoch and pauses."""
        self._read_epoch()
        self._pause()

    def take_turn(self, seconds: float) -> list[float]:
        """Runs for at least this long, and returns the times of the whole epochs: one or more."""
        start = time.monotonic()
        self._signal(signal.SIGCONT)
        # This epoch's own clock ran through the pause. Ours will do if it had only just begun.
        whole = self._read_epoch() - (start - self._paused)
        rest = time.monotonic() - start
        counts = rest >= LONG_EPOCH_SECONDS and whole < 1.02 * rest
        epochs = [rest if counts else self._read_epoch()]
        while time.monotonic() < start + seconds:
            epochs.append(self._read_epoch())
        self._pause()
        return epochs

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        if match := re.search(r"VmHWM:\s*(\d+) kB", status):
            return int(match[1]) * 1024
        raise failure("ended early", self.log)

    def close(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.wait()
        self._output.close()

    def _signal(self, number: int) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)

    def _pause(self) -> None:
        # Its children come second: one that stopped inside vfork would keep it from ever stopping.
        os.kill(self._process.pid, signal.SIGSTOP)
        self._paused = time.monotonic()
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        self._signal(signal.SIGSTOP)
        # With these read, the next line is the epoch that the pause cut in two.
        while self._has_output(0):
            self._read_epoch()

    def _has_output(self, timeout: float) -> bool:
        return bool(select.select([self], [], [], timeout)[0])

    def _read_epoch(self) -> float:
        if not self._has_output(self.patience):
            raise failure("finished no epoch in time", self.log)
        line = self._output.readline()
        if not line:
            raise failure(f"ended with status {self._process.wait()}", self.log)
        try:
            epoch = json.loads(line)
            seconds, loss = float(epoch["seconds"]), float(epoch["loss"])
            if "first_step_at" in epoch:
                self.first_step_seconds = epoch["first_step_at"] - self._launched
        except (ValueError, KeyError, TypeError):
            raise failure(f"printed {line!r} for an epoch", self.log) from None
        if not math.isfinite(loss):
            raise ContestantError(f"the loss became {loss}")
        self.losses.append(loss)
        return seconds
