"""How mlc and each of its peers is started on a workload."""

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tools.bench.trainer import Trainer, failure
from tools.bench.workloads import Workload

BUILD = Path("build")


def run_logged(what: str, command: Sequence[str], env: Mapping[str, str], log: Path) -> None:
    with log.open("a") as output:
        process = subprocess.run(command, env={**os.environ, **env}, stdout=output, stderr=output)
    if process.returncode != 0:
        raise failure(f"{what} failed", log)


def output_of(what: str, command: Sequence[str], env: Mapping[str, str], log: Path) -> str:
    log.unlink(missing_ok=True)
    run_logged(what, command, env, log)
    return log.read_text()


class Contestant(Protocol):
    @property
    def name(self) -> str: ...

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        """Returns the running process, and the seconds that compiling took.

        The folder holds model.json and data.npz.
        """


def train_program(program: Path, data: Path, log: Path, *flags: str) -> Trainer:
    command = [str(program.absolute()), "train", "--data", str(data), *flags]
    return Trainer([*command, "--epochs", "1000000", "--no-shuffle", "--json"], {}, log)


@dataclass(frozen=True)
class Plan:
    """What `mlc summary` says of a training step, for one replica."""

    flops: float
    arena_bytes: float

    @staticmethod
    def read(summary: str) -> "Plan":
        def amount(pattern: str, base: int) -> float:
            [(number, prefix)] = re.findall(pattern, summary)
            return float(number) * int(base ** " KMGT".index(prefix.upper() or " "))

        return Plan(
            amount(r"Training step: +([\d.]+) (\w?)FLOP", 1000),
            amount(r"([\d.]+) (?:(\w)i)?B of scratch", 1024),
        )


@dataclass(frozen=True)
class Mlc:
    name: str = "mlc"
    compile_flags: Sequence[str] = ()

    def command(self, verb: str, workload: Workload, folder: Path) -> list[str]:
        command = [str(BUILD / "bin" / "mlc"), verb, str(folder / "model.json")]
        return [*command, "--batch-size", str(workload.batch_size), *self.compile_flags]

    def compile(self, workload: Workload, folder: Path, log: Path) -> Path:
        program = (folder / self.name).absolute()
        command = [*self.command("compile", workload, folder), "-o", str(program)]
        run_logged("mlc compile", command, {}, log)
        return program

    def plan(self, workload: Workload, folder: Path) -> Plan:
        command = self.command("summary", workload, folder)
        return Plan.read(output_of("mlc summary", command, {}, folder / "summary.log"))

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        data = folder / "data.npz"
        start = time.monotonic()
        program = self.compile(workload, folder, log)
        compiled = time.monotonic()
        one_step = [str(program), "train", "--data", str(data), "--steps", "1"]
        run_logged("its first step", one_step, {}, log)
        stepped = time.monotonic()
        trainer = train_program(program, data, log)
        trainer.first_step_seconds = stepped - start
        return trainer, compiled - start


@dataclass(frozen=True)
class MlcOnRecords(Mlc):
    """Reads the rows from TFRecord shards, which hold each of them `copies` times."""

    copies: int = 1

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        command, env = PEERS["tensorflow"].python("write_records", log)
        run_logged("writing the records", [*command, str(folder), str(self.copies)], env, log)
        shards = folder / f"{self.copies}x-*.tfrecords"
        epoch = ["--steps-per-epoch", str(workload.steps_per_epoch)]
        return train_program(self.compile(workload, folder, log), shards, log, *epoch), None


@dataclass(frozen=True)
class Peer:
    name: str
    environment: str
    module: str
    flags: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)

    def launch(self, workload: Workload, folder: Path, log: Path) -> tuple[Trainer, float | None]:
        data = str(folder / "data.npz")
        command, env = self.python(self.module, log)
        return Trainer([*command, workload.name, data, *self.flags], env, log), None

    def python(self, module: str, log: Path) -> tuple[list[str], dict[str, str]]:
        """Makes the peer's environment, and returns the command and variables that run a module."""
        run_logged("making its environment", ["./dev", "setup", self.environment], {}, log)
        tools = (BUILD / "envs" / self.environment / "bin").resolve()
        cache = BUILD.resolve() / "cache"
        env = {
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
            "CXX": "g++",
            "CUDA_VISIBLE_DEVICES": "",
            "KERAS_HOME": str(cache / "keras"),
            "TORCHINDUCTOR_CACHE_DIR": str(cache / "torch"),
            **self.variables,
        }
        return [str(tools / "python"), "-m", f"tools.bench.{module}"], env


class GpuPeer(Peer):
    """Its environment is the path of the user's own Python, which has it with CUDA."""

    def python(self, module: str, log: Path) -> tuple[list[str], dict[str, str]]:
        env = {"PYTHONNOUSERSITE": "", **self.variables}
        return [self.environment, "-m", f"tools.bench.{module}"], env


ON_JAX = {"KERAS_BACKEND": "jax"}
ON_TENSORFLOW = {"KERAS_BACKEND": "tensorflow"}
PEERS = {
    peer.name: peer
    for peer in [
        Peer("jax", "test", "train_keras", [], ON_JAX),
        Peer("tensorflow", "tensorflow", "train_keras", [], ON_TENSORFLOW),
        Peer("tensorflow-xla", "tensorflow", "train_keras", ["--xla"], ON_TENSORFLOW),
        Peer("pytorch", "pytorch", "train_torch"),
        Peer("pytorch-compiled", "pytorch", "train_torch", ["--compile"]),
    ]
}
DEFAULT_PEERS = ["jax", "tensorflow", "pytorch", "pytorch-compiled"]


def gpu_peers(python: str, precision: str) -> dict[str, Peer]:
    flags = ["--precision", precision]
    torch_flags = [*flags, "--device", "cuda"]
    # Left alone, JAX would take most of the GPU's memory, or fall back on the CPU.
    on_gpu = {"JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    peers = [
        GpuPeer("jax", python, "train_jax", flags, on_gpu),
        GpuPeer("pytorch", python, "train_torch", torch_flags),
        GpuPeer("pytorch-compiled", python, "train_torch", [*torch_flags, "--compile"]),
    ]
    return {peer.name: peer for peer in peers}


def measure_matmul_rate(peer: Peer, precision: str | None, folder: Path) -> float:
    """In FLOP/s, with that peer's Python; on the GPU if there is a precision."""
    log = folder / "matmul.log"
    command, env = peer.python("matmul_rate", log)
    command += [precision] if precision else []
    return float(output_of("timing a matrix product", command, env, log).split()[-1])


def write_models(names: Sequence[str], folder: Path) -> None:
    """Has Keras write each workload's model.json, in a folder of its name."""
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "models.log"
    log.unlink(missing_ok=True)
    command, env = PEERS["jax"].python("write_models", log)
    run_logged("writing the models", [*command, str(folder), *names], env, log)
