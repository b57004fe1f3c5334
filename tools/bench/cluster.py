"""Two processes of one core each against one, at the same rows for each process."""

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


def start(command: Sequence[str], env: Mapping[str, str], count: int, log: Path) -> Trainer:
    """Gives each process a core. They form one process group, and so are paused together."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < count:
        raise ContestantError(f"it needs {count} cores")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    job = {"WORLD_SIZE": str(count), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    chief, *others = [
        shlex.join(["env", f"RANK={rank}", "taskset", "-c", str(cores[rank]), *command])
        for rank in range(count)
    ]
    script = "".join(f"{each} >/dev/null & " for each in others) + f"exec {chief}"
    return Trainer(["sh", "-c", script], {**env, **job, "OMP_NUM_THREADS": "1"}, log)


@dataclass(frozen=True)
class MlcTasks:
    name: str
    program: Mlc
    count: int

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        flags = [*self.program.compile_flags, "--replicas", str(self.count)]
        program = Mlc(self.name, flags).compile(workload, folder, log)
        command = [str(program), "train", "--data", str(folder / "data.npz")]
        command += ["--epochs", "1000000", "--no-shuffle", "--json"]
        return start(command, {}, self.count, log), None


@dataclass(frozen=True)
class TorchTasks:
    name: str
    count: int

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        command, env = PEERS["pytorch"].python("train_torch", log)
        command += [workload.name, str(folder / "data.npz")]
        if self.count > 1:
            (folder / "store").unlink(missing_ok=True)
            command += ["--meet-in", str((folder / "store").absolute())]
        return start(command, {**env, "GLOO_SOCKET_IFNAME": "lo"}, self.count, log), None


def measure(
    workload: Workload,
    programs: Sequence[Mlc],
    with_pytorch: bool,
    folder: Path,
    rounds: int,
    seconds: float,
) -> list[str]:
    """Returns the table's rows. All train on the same data, which one process takes twice the
    steps for."""
    shapes = {
        1: replace(workload, steps_per_epoch=2 * workload.steps_per_epoch),
        2: replace(workload, batch_size=2 * workload.batch_size),
    }
    write_data(shapes[2], folder)
    pairs = {
        it.name: [Entry(MlcTasks(f"{it.name}-x{n}", it, n), shapes[n]) for n in shapes]
        for it in programs
    }
    if with_pytorch:
        pairs["pytorch-ddp"] = [Entry(TorchTasks(f"pytorch-x{n}", n), shapes[n]) for n in shapes]
    take_turns({entry: folder for pair in pairs.values() for entry in pair}, rounds, seconds)

    rows = []
    for name, pair in pairs.items():
        if errors := [entry.result.error for entry in pair if entry.result.error]:
            raise ContestantError(f"{workload.name}: {name}: {errors[0]}")
        one, two = (entry.workload.batch_size / entry.result.median for entry in pair)
        rows.append(f"| {workload.name} | {name} | {one:.0f} | {two:.0f} | {two / one / 2:.0%} |")
    return rows


def report(
    workloads: Sequence[Workload],
    programs: Sequence[Mlc],
    with_pytorch: bool,
    output: Path,
    rounds: int,
    seconds: float,
) -> None:
    print("| Workload | Contestant | Rows/s, one process | Rows/s, two | Of twice one |")
    print("|---|---|--:|--:|--:|")
    for it in workloads:
        rows = measure(it, programs, with_pytorch, output / it.name, rounds, seconds)
        print("\n".join(rows), flush=True)
