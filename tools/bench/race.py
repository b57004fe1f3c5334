"""Times the contestants on one workload, in interleaved rounds."""

import select
import statistics
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools.bench.contestants import Contestant, Peer
from tools.bench.trainer import ContestantError, Trainer
from tools.bench.workloads import Workload

HURRIED_EPOCH_SECONDS = 15
# A peer whose best epoch takes this many times the fastest one's median cannot set the pace.
OUT_OF_REACH = 1.5


@dataclass
class Result:
    contestant: str
    is_peer: bool
    step_seconds: list[float] = field(default_factory=list)  # One mean for each timed epoch.
    compile_seconds: float | None = None
    # From the model's file, so with compiling or imports and tracing, and with loading the data.
    first_step_seconds: float | None = None
    peak_bytes: int = 0
    first_loss: float = 0
    last_loss: float = 0
    error: str | None = None
    matmul_share: float | None = None  # Its FLOP/s over those of a large matrix product.

    @property
    def median(self) -> float:
        return statistics.median(self.step_seconds)

    @property
    def learned(self) -> bool:
        return self.error is None and self.last_loss < self.first_loss


class Entry:
    """A contestant in a race. Its first failure ends its process, and is kept in its result."""

    def __init__(self, contestant: Contestant, workload: Workload) -> None:
        self.contestant = contestant
        self.workload = workload
        self.result = Result(contestant.name, isinstance(contestant, Peer))
        self.trainer: Trainer | None = None

    def launch(self, folder: Path) -> None:
        log = folder / f"{self.contestant.name}.log"
        log.unlink(missing_ok=True)
        try:
            self.trainer, compile_seconds = self.contestant.launch(self.workload, folder, log)
            self.result.compile_seconds = compile_seconds
        except (ContestantError, OSError) as error:
            self.fail(error)

    def warm_up(self) -> None:
        if self.trainer is None:
            return
        try:
            self.trainer.warm_up()
            self.result.first_step_seconds = self.trainer.first_step_seconds
        except (ContestantError, OSError) as error:
            self.fail(error)

    def take_turn(self, seconds: float) -> None:
        if self.trainer is None:
            return
        try:
            epochs = self.trainer.take_turn(seconds)
            self.result.step_seconds += [epoch / self.workload.steps_per_epoch for epoch in epochs]
            self.result.peak_bytes = self.trainer.peak_bytes()
            self.result.first_loss = self.trainer.losses[0]
            self.result.last_loss = self.trainer.losses[-1]
        except (ContestantError, OSError) as error:
            self.fail(error)

    def hurry(self, deadline: float) -> None:
        """Gives up on an epoch that takes long, or would end after the deadline."""
        if self.trainer is not None:
            self.trainer.patience = min(HURRIED_EPOCH_SECONDS, max(deadline - time.monotonic(), 0))

    def fail(self, error: Exception) -> None:
        self.result.error = str(error)
        print(f"{self.workload.name}: {self.contestant.name}: {error}", file=sys.stderr)
        self.close()

    def close(self) -> None:
        if self.trainer is not None:
            self.trainer.close()
            self.trainer = None


def retire_the_slow(entries: Sequence[Entry]) -> None:
    peers = [entry for entry in entries if entry.result.is_peer and entry.result.learned]
    for entry in peers:
        if min(entry.result.step_seconds) > OUT_OF_REACH * min(it.result.median for it in peers):
            entry.close()


def take_turns(folders: Mapping[Entry, Path], rounds: int, seconds: float) -> list[Result]:
    entries = list(folders)
    name = entries[0].workload.name
    try:
        for entry, folder in folders.items():
            print(f"{name}: starting {entry.contestant.name}", file=sys.stderr)
            entry.launch(folder)
            entry.warm_up()
        for number in range(1, rounds + 1):
            print(f"{name}: round {number} of {rounds}", file=sys.stderr)
            for entry in entries:
                entry.take_turn(seconds)
            retire_the_slow(entries)
    finally:
        for entry in entries:
            entry.close()
    return [entry.result for entry in entries]


def race(
    workload: Workload, contestants: Sequence[Contestant], folder: Path, rounds: int, seconds: float
) -> list[Result]:
    return take_turns({Entry(each, workload): folder for each in contestants}, rounds, seconds)


def warm_up_together(entries: Sequence[Entry], deadline: float) -> None:
    """Pauses each as soon as it has finished an epoch, and fails those that have not in time."""
    waiting = {entry.trainer: entry for entry in entries if entry.trainer is not None}
    while waiting:
        ready = select.select(list(waiting), [], [], max(deadline - time.monotonic(), 0))[0]
        for entry in [waiting.pop(trainer) for trainer in ready or list(waiting)]:
            entry.hurry(deadline)
            entry.warm_up()


def race_in_a_hurry(
    workloads: Sequence[Workload],
    contestants: Sequence[Contestant],
    folder: Path,
    rounds: int,
    seconds: float,
    ready_by: float,
    done_by: float,
) -> Iterator[dict[str, list[Result]]]:
    """Starts the contestants of all workloads at once, since compiling takes far longer than the
    turns. These still come one at a time. Yields the results so far after each round.

    The deadlines are times of `time.monotonic`. Rounds after the first are left out to keep them.
    """
    races = {it.name: [Entry(each, it) for each in contestants] for it in workloads}
    entries = [entry for rivals in races.values() for entry in rivals]
    try:
        for entry in entries:
            entry.launch(folder / entry.workload.name)
        warm_up_together(entries, ready_by)
        for _ in range(rounds):
            start = time.monotonic()
            for entry in entries:
                entry.hurry(done_by)
                entry.take_turn(seconds)
            yield {name: [entry.result for entry in rivals] for name, rivals in races.items()}
            end = time.monotonic()
            if end + 1.2 * (end - start) > done_by:
                break
    finally:
        for entry in entries:
            entry.close()
