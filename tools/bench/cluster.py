"""Two processes of one core each against one, at the same rows for each process.

Two that run apart, as two jobs, show what the machine allows: its cores share caches and memory.
"""

import os
import shlex
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools.bench.contestants import PEERS, Mlc
from tools.bench.data import write_data
from tools.bench.race import Entry, take_turns
from tools.bench.trainer import ContestantError, Trainer
from tools.bench.workloads import Workload


@dataclass(frozen=True)
class Setup:
    name: str
    processes: int
    tasks: int  # Of each job.

    def shape(self, workload: Workload) -> Workload:
        """All train on the same data."""
        steps = 2 * workload.steps_per_epoch // self.tasks
        return replace(workload, batch_size=self.tasks * workload.batch_size, steps_per_epoch=steps)


SETUPS = [Setup("one", 1, 1), Setup("apart", 2, 1), Setup("together", 2, 2)]


def start(command: Sequence[str], env: Mapping[str, str], setup: Setup, log: Path) -> Trainer:
    """Gives each process a core. They form one process group, and so are paused together."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < setup.processes:
        raise ContestantError(f"it needs {setup.processes} cores")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    job = {"WORLD_SIZE": str(setup.tasks), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    chief, *others = [
        shlex.join(
            ["env", f"RANK={rank % setup.tasks}", "taskset", "-c", str(cores[rank]), *command]
        )
        for rank in range(setup.processes)
    ]
    script = "".join(f"{each} >/dev/null & " for each in others) + f"exec {chief}"
    return Trainer(["sh", "-c", script], {**env, **job, "OMP_NUM_THREADS": "1"}, log)


@dataclass(frozen=True)
class MlcTasks:
    name: str
    setup: Setup
    program: Mlc

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        flags = [*self.program.compile_flags, "--replicas", str(self.setup.tasks)]
        program = Mlc(self.name, flags).compile(workload, folder, log)
        command = [str(program), "train", "--data", str(folder / "data.npz")]
        command += ["--epochs", "1000000", "--no-shuffle", "--json"]
        return start(command, {}, self.setup, log), None


@dataclass(frozen=True)
class TorchTasks:
    name: str
    setup: Setup

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        command, env = PEERS["pytorch"].python("train_torch", log)
        command += [workload.name, str(folder / "data.npz")]
        if self.setup.tasks > 1:
            (folder / "store").unlink(missing_ok=True)
            command += ["--meet-in", str((folder / "store").absolute())]
        return start(command, {**env, "GLOO_SOCKET_IFNAME": "lo"}, self.setup, log), None


def measure(
    workload: Workload,
    programs: Sequence[Mlc],
    with_pytorch: bool,
    folder: Path,
    rounds: int,
    seconds: float,
) -> list[str]:
    """Returns the table's rows."""
    write_data(SETUPS[0].shape(workload), folder)
    groups = {
        program.name: [
            Entry(MlcTasks(f"{program.name}-{it.name}", it, program), it.shape(workload))
            for it in SETUPS
        ]
        for program in programs
    }
    if with_pytorch:
        groups["pytorch"] = [
            Entry(TorchTasks(f"pytorch-{it.name}", it), it.shape(workload)) for it in SETUPS
        ]
    take_turns({entry: folder for group in groups.values() for entry in group}, rounds, seconds)

    rows = []
    for name, group in groups.items():
        if errors := [entry.result.error for entry in group if entry.result.error]:
            raise ContestantError(f"{workload.name}: {name}: {errors[0]}")
        one, apart, together = (
            setup.processes * workload.batch_size / entry.result.median
            for setup, entry in zip(SETUPS, group, strict=True)
        )
        cells = [f"{rate:.0f}" for rate in (one, apart, together)]
        cells += [f"{together / one / 2:.0%}", f"{together / apart:.0%}"]
        rows.append(f"| {' | '.join([workload.name, name, *cells])} |")
    return rows


def report(
    workloads: Sequence[Workload],
    programs: Sequence[Mlc],
    with_pytorch: bool,
    output: Path,
    rounds: int,
    seconds: float,
) -> None:
    print(
        "| Workload | Program | Rows/s: one | Two apart | Two together | Of twice one | Of apart |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for it in workloads:
        rows = measure(it, programs, with_pytorch, output / it.name, rounds, seconds)
        print("\n".join(rows), flush=True)
