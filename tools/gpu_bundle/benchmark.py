"""Races a bundle's programs against PyTorch and JAX, in as many precisions as there is time for."""

import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.bench import report as figures
from tools.bench.contestants import Contestant, gpu_peers, train_program
from tools.bench.data import write_data
from tools.bench.race import Result, race_in_a_hurry
from tools.bench.trainer import Trainer
from tools.bench.workloads import WORKLOADS, Workload
from tools.gpu_bundle.report import Outcome, Report

ROUNDS = 3
TURN_SECONDS = 0.3
# Of the time that is left, what is kept for the turns if a peer is slow to compile.
SHARE_FOR_TURNS = 0.25
CAVEAT = (
    "All contestants started at once, so the first step's time says little, and the peers "
    "tuned their kernels on a shared GPU. The timed turns came one at a time."
)


@dataclass(frozen=True)
class Prebuilt:
    precision: str
    name: str = "mlc"

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        program = Path("bench", workload.name, self.precision)
        return train_program(program, folder / "data.npz", log), None


def outcome(result: Result, workload: str, precision: str, scratch: Path) -> Outcome:
    name = f"{result.contestant} on {workload} in {precision}"
    if result.learned:
        return Outcome("benchmark", name, "passed")
    log = scratch / workload / f"{result.contestant}.log"
    output = log.read_text(errors="replace") if log.exists() else ""
    return Outcome("benchmark", name, "failed", result.error or "the loss did not fall", output)


def race(
    workloads: Sequence[Workload], precision: str, scratch: Path, deadline: float, report: Report
) -> None:
    contestants: list[Contestant] = [Prebuilt(precision)]
    contestants += gpu_peers(sys.executable, precision).values()
    ready_by = deadline - SHARE_FOR_TURNS * (deadline - time.monotonic())
    where = figures.gpu_machine(precision)
    results: dict[str, list[Result]] = {}
    for results in race_in_a_hurry(
        workloads, contestants, scratch, ROUNDS, TURN_SECONDS, ready_by, deadline
    ):
        table = figures.as_markdown(results, where)
        report.figures[f"Benchmark in {precision}"] = f"{table}\n\n{CAVEAT}"
        report.write()
    for workload, rivals in results.items():
        for result in rivals:
            report.add(outcome(result, workload, precision, scratch))


def run_benchmark(
    names: Sequence[str], precisions: Sequence[str], deadline: float, report: Report
) -> None:
    workloads = [WORKLOADS[name].on_gpu() for name in names]
    with tempfile.TemporaryDirectory() as scratch:
        for workload in workloads:
            folder = Path(scratch, workload.name)
            folder.mkdir()
            write_data(workload, folder)
            (folder / "model.json").symlink_to(Path("bench", workload.name, "model.json").resolve())
        expected_seconds = 0.0
        for precision in precisions:
            start = time.monotonic()
            if start + expected_seconds > deadline:
                reason = "no time was left; ask for it with --parts benchmark --precisions NAME"
                report.add(Outcome("benchmark", precision, "skipped", reason))
                continue
            print(f"running the benchmark in {precision}", file=sys.stderr)
            race(workloads, precision, Path(scratch), deadline, report)
            expected_seconds = (time.monotonic() - start) / (1 - SHARE_FOR_TURNS)
