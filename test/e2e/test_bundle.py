"""mlc compile --bundle: a folder that runs where mlc is not installed."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from model_json import input_layer, layer, one_dense, sequential

CONVOLUTION = sequential(
    input_layer(5, 5, 4), layer("Conv2D", "c", filters=4, kernel_size=[2, 2], groups=2)
)
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}


@pytest.fixture
def model(tmp_path):
    (tmp_path / "net.json").write_text(json.dumps(one_dense()))
    return "net.json"


def contents(folder):
    return {path: path.is_file() and path.stat().st_ino for path in folder.rglob("*")}


def bundled_libraries(program):
    """Checks that the loader takes nothing from outside the bundle but glibc."""
    listing = subprocess.check_output([program], env={"LD_TRACE_LOADED_OBJECTS": "1"}, text=True)
    assert "not found" not in listing
    found = dict(re.findall(r"(\S+) => (.*) \(0x", listing))
    names = set(found) - GLIBC
    assert {Path(found[name]).resolve().parent for name in names} == {program.parent / "lib"}
    assert names == {path.name for path in (program.parent / "lib").glob("*.so*")}
    return names


def test_a_moved_bundle_trains_on_glibc_alone(mlc, compile_model, tmp_path):
    (tmp_path / "net.json").write_text(json.dumps(CONVOLUTION))
    assert "wrote ./net/net and its libraries" in mlc("compile", "net.json", "--bundle").stderr
    moved = tmp_path / "a b: $LIB"
    shutil.move(tmp_path / "net", moved)
    assert "libdnnl.so.3" in bundled_libraries(moved / "net")

    np.savez(tmp_path / "data.npz", x=np.ones((4, 5, 5, 4)), y=np.ones((4, 4, 4, 4)))
    (tmp_path / "link").symlink_to(moved / "net")
    command = ["./link", "train", "--data", "data.npz", "--json", "--save-weights", "w.weights.h5"]
    logs = json.loads(subprocess.check_output(command, env={}, cwd=tmp_path))
    plain = compile_model(CONVOLUTION, "--cpu", "x86-64-v3")
    assert logs["loss"] == plain.train("data.npz")[0]["loss"]
    assert plain.evaluate("data.npz", "--weights", "w.weights.h5")["loss"] < logs["loss"]


def test_a_bundle_is_small_and_names_its_licenses(mlc, model, tmp_path):
    mlc("compile", model, "--bundle", "-o", "out/")
    assert "libdnnl.so.3" not in bundled_libraries(tmp_path / "out" / "net")
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*")) < 30 << 20
    licenses = (tmp_path / "out" / "lib" / "LICENSES.txt").read_text()
    assert {"hdf5", "libzip", "libstdcxx"} <= set(re.findall(r"^==== (\S+)", licenses, re.M))


def test_a_bundle_is_for_avx2_unless_told_otherwise(mlc, model, tmp_path):
    def program(*flags):
        mlc("compile", model, "--bundle", *flags)
        return (tmp_path / "net" / "net").read_bytes()

    assert program() == program("--cpu", "x86-64-v3") != program("--cpu", "x86-64")


def test_only_a_bundle_or_an_empty_folder_is_replaced(mlc, model, tmp_path):
    out = tmp_path / "out"
    out.mkdir(mode=0o700)
    mlc("compile", model, "--bundle", "-o", out)
    shutil.copy(tmp_path / model, tmp_path / "other.json")
    mlc("compile", "other.json", "--bundle", "-o", out)
    assert {path.name for path in out.iterdir()} == {"lib", "other"}
    assert out.stat().st_mode & 0o777 == 0o700

    for name in ("best.weights.h5", "lib/notes.txt"):
        (out / name).touch()
        before = contents(tmp_path)
        error = mlc("compile", model, "--bundle", "-o", out, status=2).stderr
        assert f"it holds '{name}', which is no part of a bundle" in error
        assert contents(tmp_path) == before
        (out / name).unlink()


def test_a_failure_leaves_the_earlier_bundle(mlc, model, tmp_path):
    mlc("compile", model, "--bundle")
    before = contents(tmp_path)
    error = mlc("compile", model, "--bundle", status=1, max_file_bytes=4 << 20).stderr
    assert "File too large" in error
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "."], "it holds 'net.json'"),
        (["-o", "net.json"], "that is not a folder"),
        (["-o", "absent/out"], "cannot write 'absent/out': No such file"),
        (["-o", ""], "an empty folder name"),
        (["-o", "-"], "cannot print with -o -"),
        (["--emit", "llvm"], "takes no --emit but executable or library"),
    ],
)
def test_refusals(mlc, model, tmp_path, flags, message):
    assert message in mlc("compile", model, "--bundle", *flags, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == [model]


def test_a_model_cannot_take_the_name_of_the_libraries(mlc, model, tmp_path):
    (tmp_path / model).rename(tmp_path / "lib.json")
    assert "rename the model's file" in mlc("compile", "lib.json", "--bundle", status=2).stderr


def test_a_bundle_is_replaced_from_a_folder_that_is_gone(mlc, command, model, tmp_path):
    (tmp_path / "out").mkdir()
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"'
    arguments = ["compile", tmp_path / model, "--bundle", "-o", tmp_path / "out"]
    command("/bin/sh")("-c", script, "sh", mlc.path, *arguments)
    assert (tmp_path / "out" / "net").exists()
