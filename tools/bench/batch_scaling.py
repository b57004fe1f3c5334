"""Measures how mlc's step and arena grow with the batch."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tools.bench.contestants import Mlc
from tools.bench.data import write_data
from tools.bench.race import Entry, take_turns
from tools.bench.report import milliseconds
from tools.bench.trainer import ContestantError
from tools.bench.workloads import Workload

FACTOR = 10


def enlarged(workload: Workload) -> Workload:
    steps = max(workload.steps_per_epoch // FACTOR, 1)
    return replace(workload, batch_size=FACTOR * workload.batch_size, steps_per_epoch=steps)


def row(program: Mlc, workload: Workload, folder: Path, rounds: int, seconds: float) -> list[str]:
    inner = folder / f"{FACTOR}x"
    inner.mkdir(exist_ok=True)
    shutil.copy(folder / "model.json", inner)
    entries = {Entry(program, workload): folder, Entry(program, enlarged(workload)): inner}
    for entry, place in entries.items():
        write_data(entry.workload, place)
    small, large = take_turns(entries, rounds, seconds)
    if error := small.error or large.error:
        raise ContestantError(error)
    before, after = (program.plan(it.workload, place).arena_bytes for it, place in entries.items())
    return [
        f"{workload.batch_size} to {FACTOR * workload.batch_size}",
        f"{milliseconds(small.median)} to {milliseconds(large.median)}",
        f"{large.median / small.median:.1f}x",
        f"{before / 2**20:.1f} to {after / 2**20:.1f}",
        f"{after / before:.1f}x",
    ]


def report(
    workloads: Sequence[Workload],
    programs: Sequence[Mlc],
    folder: Path,
    rounds: int,
    seconds: float,
) -> None:
    lines = [
        "| Workload | Program | Batch | Step (ms) | Growth | Arena (MiB) | Growth |",
        "|---|---|--:|--:|--:|--:|--:|",
    ]
    for workload in workloads:
        for program in programs:
            cells = row(program, workload, folder / workload.name, rounds, seconds)
            lines.append(f"| {' | '.join([workload.name, program.name, *cells])} |")
    print("\n".join(lines))
