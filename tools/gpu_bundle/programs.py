"""Compiles what a bundle runs, into its folder, and says how each is checked."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools.bench.contestants import write_models
from tools.bench.workloads import PRECISIONS, WORKLOADS
from tools.gpu_bundle import samples
from tools.gpu_bundle.contents import PYTHON, Check
from tools.gpu_bundle.same_losses import train

MLC = Path("build/bin/mlc").absolute()
# The test programs that need no simulator, with the part that each belongs to.
TESTS = {
    "cuda_backend_test": "devices",
    "cuda_kernels_test": "devices",
    "nccl_processes_test": "nccl",
}
SANITIZERS = ["memcheck", "racecheck", "initcheck", "synccheck"]
SAMPLE_EPOCHS = 3
ACCEPTANCE_REPLICAS = [1, 4]
REFUSED = "mlc does not compile these yet"


class PackingError(Exception):
    pass


class RefusedError(PackingError):
    """mlc took the model for bad input."""


def compile_model(model: Path, program: Path, *flags: str) -> None:
    command = [str(MLC), "compile", str(model), "-o", str(program), *flags]
    process = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if process.returncode != 0:
        kind = RefusedError if process.returncode == 2 else PackingError
        raise kind(f"{' '.join(command)} failed:\n{process.stderr}")


def add_libraries(bundle: Path) -> None:
    """Takes `lib` from a program's own bundle, with the licenses."""
    with tempfile.TemporaryDirectory() as scratch:
        model, folder = Path(scratch, "model.json"), Path(scratch, "bundle")
        samples.write_sample("dense", model, Path(scratch, "data.npz"))
        compile_model(model, folder, "--target", "cuda", "--bundle")
        shutil.copytree(folder / "lib", bundle / "lib")


def add_tests(bundle: Path) -> list[Check]:
    (bundle / "tests").mkdir()
    for name in TESTS:
        shutil.copy(Path("build/test/unit/bin", name), bundle / "tests")
    return [Check(part, name, [f"tests/{name}", "--gtest_brief=1"]) for name, part in TESTS.items()]


def sanitize(tool: str, program: str, data: str) -> list[str]:
    # The runtime handles the driver's errors itself, and expects some: a cubin for another GPU.
    options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
    return ["compute-sanitizer", *options, program, "train", "--data", data]


def add_sample(bundle: Path, name: str, gpu_arch: str) -> list[Check]:
    # The flags of each variant, and how far its losses may be from the CPU's.
    variants = {
        "ptx": ([], 1e-3),
        "replicas": (["--gpu-arch", gpu_arch, "--replicas", "3"], 1e-3),
        "tf32": (["--gpu-arch", gpu_arch, "--precision", "tf32"], 2e-2),
        "mixed_bfloat16": (["--precision", "mixed_bfloat16"], 1e-1),
    }
    folder = f"samples/{name}"
    model, data = bundle / folder / "model.json", f"{folder}/data.npz"
    model.parent.mkdir(parents=True)
    samples.write_sample(name, model, bundle / data)
    with tempfile.TemporaryDirectory() as scratch:
        compile_model(model, Path(scratch, "cpu"), *samples.FLAGS)
        losses, _ = train(f"{scratch}/cpu", str(bundle / data), SAMPLE_EPOCHS)

    checks = []
    for variant, (flags, tolerance) in variants.items():
        program = f"{folder}/{variant}"
        compile_model(model, bundle / program, "--target", "cuda", *samples.FLAGS, *flags)
        command = [PYTHON, "-m", "tools.gpu_bundle.same_losses", program, data, str(tolerance)]
        checks.append(Check("training", f"{name} ({variant})", [*command, *map(str, losses)]))
    command = [PYTHON, "-m", "tools.gpu_bundle.two_tasks", f"{folder}/replicas", data]
    command += map(str, [variants["replicas"][1], *losses])
    checks.append(Check("nccl", f"{name} (two tasks)", command))
    return checks + [
        Check("sanitizer", f"{name} ({tool})", sanitize(tool, f"{folder}/replicas", data))
        for tool in SANITIZERS
    ]


def compile_cases(source: Path, programs: Path, replicas: int) -> set[str]:
    """Returns the names of those that mlc refused."""
    command = [sys.executable, str(source / "check"), "--mlc", str(MLC), "--target", "cuda"]
    command += ["--replicas", str(replicas), "--compile-to", str(programs)]
    command += ["--jobs", str(len(os.sched_getaffinity(0)))]
    process = subprocess.run(command, capture_output=True, text=True)
    failures = dict(re.findall(r"^FAIL (\S+): (.*)", process.stdout, re.MULTILINE))
    faults = [f"{name}: {why}" for name, why in failures.items() if "exited with 2:" not in why]
    if faults or (process.returncode != 0 and not failures):
        raise PackingError("\n".join(["cannot compile the cases:", *faults, process.stderr]))
    return set(failures)


def add_cases(bundle: Path, source: Path) -> list[Check]:
    if not (source / "check").is_file():
        reason = "the bundle was made without a folder of acceptance cases"
        print(f"note: {source} has no check script, so {reason}", file=sys.stderr)
        return [Check("acceptance", "all", why_absent=reason)]

    folders = {
        str(path.parent.relative_to(source / "cases")): path.parent
        for path in sorted(source.glob("cases/*/*/case.json"))
    }
    checks, refused = [], set[str]()
    for replicas in ACCEPTANCE_REPLICAS:
        programs = f"acceptance/programs/{replicas}"
        refused |= compile_cases(source, bundle / programs, replicas)
        for name in [name for name in folders if name not in refused]:
            # The script picks cases by a part of their name, so each gets a tree of its own.
            tree = f"acceptance/cases/{name.replace('/', '-')}"
            (bundle / tree / name).mkdir(parents=True, exist_ok=True)
            for file in folders[name].iterdir():
                shutil.copyfile(file, bundle / tree / name / file.name)
            command = [PYTHON, "acceptance/check", "--cases", tree, "--run-from", programs]
            checks.append(Check("acceptance", f"{name} (x{replicas})", command))
    shutil.copyfile(source / "check", bundle / "acceptance" / "check")
    return checks + [Check("acceptance", name, why_absent=REFUSED) for name in sorted(refused)]


def add_workloads(bundle: Path, names: Sequence[str], gpu_arch: str) -> list[str]:
    """Returns those that mlc compiles."""
    if names:
        write_models(names, bundle / "bench")
    compiled = []
    for name in names:
        print(f"compiling {name}", file=sys.stderr)
        folder = bundle / "bench" / name
        flags = ["--target", "cuda", "--gpu-arch", gpu_arch]
        flags += ["--batch-size", str(WORKLOADS[name].batch_size)]
        try:
            for each in PRECISIONS:
                compile_model(folder / "model.json", folder / each, *flags, "--precision", each)
            compiled.append(name)
        except RefusedError as error:
            print(f"note: {error}", file=sys.stderr)
    return compiled
