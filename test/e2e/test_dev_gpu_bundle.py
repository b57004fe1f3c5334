"""The GPU bundle: its script on scripted checks, and a real bundle on the simulated GPUs."""

import os
import subprocess
import sys

import pytest

from tools.gpu_bundle.__main__ import add_scripts
from tools.gpu_bundle.contents import PYTHON, Check, Contents
from tools.gpu_bundle.programs import add_cases
from tools.gpu_bundle.samples import write_sample

TRAINS = """#!/bin/sh
epoch=0
while epoch=$((epoch + 1)); do echo "{\\"seconds\\": 1, \\"loss\\": -$epoch}"; sleep 0.05; done
"""

# The least that a check script does: it compiles one case, refuses another, and later runs the one.
CHECK = """
import argparse, pathlib, subprocess, sys
parser = argparse.ArgumentParser()
for flag in ["mlc", "target", "replicas", "jobs", "cases", "compile-to", "run-from"]:
    parser.add_argument("--" + flag)
args = parser.parse_args()
if args.run_from:
    case = pathlib.Path(args.cases, "group/fine")
    sys.exit(subprocess.call([args.run_from + "/fine", "train", "--data", case / "data.npz"]))
pathlib.Path(args.compile_to).mkdir(parents=True)
model = pathlib.Path(__file__).parent / "cases/group/fine/model.json"
flags = ["--target", args.target, "--replicas", args.replicas, "-o", args.compile_to + "/fine"]
subprocess.check_call([args.mlc, "compile", model, *flags])
print("FAIL group/refused: compile exited with 2: not supported")
sys.exit(1)
"""


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def python(code):
    return [PYTHON, "-c", code]


def run(bundle, *flags, status, env=None):
    """Runs the bundle's script on a machine with no tools but those in `bin` beside it."""
    folder = bundle.parent
    (folder / "bin").mkdir(exist_ok=True)
    process = subprocess.run(
        [sys.executable, bundle / "run.py", *flags],
        cwd=folder,
        env={"PATH": str(folder / "bin"), **(env or {})},
        capture_output=True,
        text=True,
        timeout=600,
    )
    report = folder / "gpu-report.md"
    text = report.read_text() if report.exists() else process.stderr
    assert process.returncode == status, process.stderr + text
    return text


@pytest.fixture
def scripted(root, tmp_path, monkeypatch):
    """Makes a bundle of the given checks and workloads."""

    def make(checks, workloads=()):
        monkeypatch.chdir(root)
        add_scripts(tmp_path / "bundle")
        Contents("A toy.", checks, list(workloads)).save(tmp_path / "bundle")
        return tmp_path / "bundle"

    return make


def test_it_goes_on_after_failures_and_keeps_to_its_time(scripted):
    bundle = scripted(
        [
            Check("acceptance", "hangs", python("import time; time.sleep(600)")),
            Check("acceptance", "comes last", python("")),
            Check("devices", "fails", python("raise SystemExit('off by one')")),
            Check("devices", "is missing", ["tests/absent"]),
            Check("devices", "suite", python("print('[  PASSED  ] 3 tests.')")),
            Check("nccl", "empty", python("print('[  PASSED  ] 0 tests.\\n[  SKIPPED ] 1 test.')")),
            Check("sanitizer", "memcheck", ["compute-sanitizer"]),
            Check("acceptance", "lstm", why_absent="not compiled"),
        ],
        ["mlp"],
    )
    report = run(bundle, "--jobs", "1", "--seconds", "4", status=1)
    for text in [
        "**1 passed, 4 failed, 4 skipped, in ",
        "**devices**, exit status 1: fails\n\n    off by one",
        "**devices**, 3 passed: suite",
        "**nccl**, 0 passed and 1 skipped: empty",
        "**acceptance**, out of time: hangs",
        "**acceptance**, not started for lack of time: comes last",
        "**acceptance**, not compiled: lstm",
        "**sanitizer**, nvidia-smi lists no GPU: memcheck",
        "**benchmark**, nvidia-smi lists no GPU: mlp",
    ]:
        assert text in report
    assert "**1 passed, 0 failed" in run(bundle, "--parts=devices", "--match=suite", status=0)


def test_a_gpu_brings_the_sanitizer_and_the_benchmark(scripted, tmp_path):
    tools = [
        Check("sanitizer", it, ["compute-sanitizer", it]) for it in ("Device not supported", "x")
    ]
    bundle = scripted(tools, ["tabular"])
    write_script(tmp_path / "bin" / "nvidia-smi", "#!/bin/sh\necho Toy GPU")
    write_script(tmp_path / "bin" / "compute-sanitizer", '#!/bin/sh\necho "$1"; exit 1')
    write_script(bundle / "bench" / "tabular" / "float32", TRAINS)
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}"
    report = run(bundle, "--precisions", "float32", status=1, env={"PATH": path})
    assert "does not support this device: Device not supported" in report
    assert "**sanitizer**, exit status 1: x" in report
    assert "| tabular | mlc | 1.00 |" in report and "Measured on Toy GPU" in report
    assert "| tabular | pytorch-compiled | failed |" in report
    assert "No module named 'torch'" in report


def test_bad_usage(scripted):
    bundle = scripted([])
    assert "'speed' is none of" in run(bundle, "--parts", "speed", status=2)
    assert "cannot write" in run(bundle, "--report", "absent/report.md", status=2)
    assert "nothing to run" in run(bundle, status=2)


def test_a_bundle_without_cases_says_so(tmp_path):
    [check] = add_cases(tmp_path, tmp_path / "absent")
    assert "without a folder of acceptance cases" in check.why_absent


def test_a_real_bundle_passes_on_the_simulator(root, gpu_sim, tmp_path):
    cases = tmp_path / "acceptance"
    write_script(cases / "check", CHECK)
    for name in ("fine", "refused"):
        folder = cases / "cases" / "group" / name
        write_script(folder / "case.json", "{}")
        write_sample("embedding", folder / "model.json", folder / "data.npz")
    archive, elsewhere = tmp_path / "bundle.tar.zst", tmp_path / "some where"
    flags = ["--cases", cases, "--workloads", "none", "--output", archive]
    subprocess.check_call([sys.executable, "-m", "tools.gpu_bundle", *flags], cwd=root)
    elsewhere.mkdir()
    zstd = root / "build" / "envs" / "toolchain" / "bin" / "zstd"
    subprocess.check_call(["tar", "-I", zstd, "-xf", archive, "-C", elsewhere])
    bundle = elsewhere / "gpu-bundle"

    for program in [*bundle.glob("tests/*"), *bundle.glob("acceptance/programs/*/*")]:
        listing = subprocess.check_output(
            [program], env={"LD_TRACE_LOADED_OBJECTS": "1"}, text=True
        )
        assert str(bundle) in listing and "toolchain" not in listing and "not found" not in listing

    report = run(bundle, "--parts", "acceptance", status=0, env=gpu_sim)
    assert "group/fine (x1), group/fine (x4)" in report
    assert "mlc does not compile these yet: group/refused" in report
    report = run(bundle, "--match", "dense", status=0, env=gpu_sim)
    assert "**5 passed, 0 failed, 4 skipped" in report
