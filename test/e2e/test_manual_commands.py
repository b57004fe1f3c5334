"""The commands of the README and the tutorial work as typed, and print what the pages show."""

import os
import re
import sys
from pathlib import Path

import pytest
from manual import README, ROOT, Page

NUMBER = re.compile(r"\d+(?:\.\d+)?")
# Rounding differs between processors, and may tip one or two of the tutorial's 297 test rows.
TOLERANCE = 0.01


@pytest.fixture
def run(command, request):
    """Runs a command line in a shell, and returns all that it printed. One that is for GPUs gets
    the simulated ones; in a build without CUDA, the test ends there as skipped."""
    folders = [ROOT / "build/bin", Path(sys.executable).parent, os.defpath]
    environment = {"PATH": os.pathsep.join(map(str, folders)), "KERAS_BACKEND": "jax"}

    def run_(line):
        gpus = request.getfixturevalue("gpu_sim") if re.search("cuda|gpu", line) else {}
        process = command("bash")("-ec", f"exec >&2; {line}", env=environment | gpus)
        return process.stderr

    return run_


def words_and_numbers(line):
    """Leaves out how long an epoch took."""
    line = re.sub(r"\b[\d.]+m?s\b", "", line)
    return NUMBER.sub("0", line).split(), [float(number) for number in NUMBER.findall(line)]


def assert_shows(listing, output):
    """The listing's lines are among those of the output, in their order."""
    printed = map(words_and_numbers, output.splitlines())
    for line in listing.splitlines():
        words, numbers = words_and_numbers(line)
        assert (words, pytest.approx(numbers, abs=TOLERANCE)) in printed, f"{line}\n\n{output}"


def test_the_tutorial(run, tmp_path):
    output = ""
    for block in Page(ROOT / "docs/tutorial.md").blocks():
        if block.language == "python":
            name = block.text.splitlines()[0].removeprefix("# ")
            (tmp_path / name).write_text(block.text)
        elif block.language == "sh":
            output = "".join(map(run, block.commands()))
        else:
            assert block.language == "text"
            assert_shows(block.text, output)
    assert (tmp_path / "run/learning_curves.svg").exists()
    assert (tmp_path / "plan.html").exists()


def test_the_readme(run, command, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    usage = command(ROOT / "dev")("--help").stdout
    lines = [line for block in README.blocks() for line in block.commands()]
    assert [line.split()[:2] for line in lines[:2]] == [["./dev", "demo"], ["./dev", "test"]]
    for line in lines:
        if line.startswith("./dev "):
            # ./dev test is what runs this. The others build, and have tests of their own.
            assert f"\n  {line.split()[1]} " in usage
        else:
            run(line)
