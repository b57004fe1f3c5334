"""What every installation of mlc must do, however it was made."""

import functools
import json
import re
import shutil
import subprocess
from pathlib import Path

GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
# Mounts an empty file system on each folder before --, and then runs the command after it.
HIDE = 'until [ "$1" = -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'


@functools.cache
def can_hide():
    trial = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/tmp"]
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True).returncode == 0


def hiding(*folders):
    """The start of a command that runs without them, in a mount namespace of its own."""
    return ["unshare", "-rm", "sh", "-c", HIDE, "sh", *folders, "--"]


def run_elsewhere(root, folder, *command):
    """Returns its output. It gets no variable, and no checkout where that can be hidden."""
    hidden = hiding((root / "build" / "envs").resolve(), root) if can_hide() else []
    process = subprocess.run(
        [*hidden, "env", "-i", *command], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def assert_loads_only_from(prefix, program):
    listing = subprocess.check_output([program], env={"LD_TRACE_LOADED_OBJECTS": "1"}, text=True)
    assert "not found" not in listing
    found = dict(re.findall(r"(\S+) => (.*) \(0x", listing))
    assert "libstdc++.so.6" in found
    for name in found.keys() - GLIBC:
        assert Path(found[name]).resolve().is_relative_to(prefix), found[name]


def assert_trains_the_example(prefix, root, folder):
    mlc, examples = prefix / "bin" / "mlc", prefix / "share" / "mlc" / "examples"
    run = functools.partial(run_elsewhere, root, folder)
    run(mlc, "doctor")
    run(mlc, "compile", examples / "digits.json")
    logs = run("./digits", "train", "--data", examples / "digits.npz", "--epochs", "5", "--json")
    assert json.loads(logs.splitlines()[-1])["val_accuracy"] > 0.85
    for program in (mlc, folder / "digits"):
        assert_loads_only_from(prefix, program)


def licensed_packages(file):
    return set(re.findall(r"^==== (\S+) \S+\nLicense: ", file.read_text(errors="replace"), re.M))


def linked_copy(prefix, destination):
    """A copy that costs nothing. Its files may be removed or replaced, but not written to."""
    subprocess.check_call(["cp", "--archive", "--link", prefix, destination])
    return destination
