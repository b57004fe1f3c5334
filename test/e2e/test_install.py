"""An installation works on its own, wherever it is."""

import json
import subprocess
from pathlib import Path

import pytest
import resumable
from clusters import ENDLESS, TRAIN
from installations import (
    assert_loads_only_from,
    assert_trains_the_example,
    can_hide,
    hiding,
    licensed_packages,
    linked_copy,
)
from model_json import one_dense

TOOLKIT = Path("/usr/local/cuda")


@pytest.fixture
def mlc(installed, command):
    return command(installed / "bin" / "mlc")


def test_a_moved_installation_trains_the_example(installed, root, tmp_path):
    assert_trains_the_example(linked_copy(installed, tmp_path / "it's, é"), root, tmp_path)


def test_it_adds_only_its_own_names_to_the_prefix(installed):
    def names(folder):
        return {path.name for path in (installed / folder).iterdir()}

    assert names("bin") == {"mlc"}
    assert names("lib") <= {"mlc", "cmake", "pkgconfig"}
    assert names("share") == {"doc", "mlc"}
    assert not [path for path in installed.rglob("*") if path.is_symlink() or path.name == "ptxas"]


def test_no_file_names_the_checkout_or_the_prefix(installed, root):
    paths = [f"{root}/build", f"{root}/runtime", (root / "build/envs").resolve(), installed]
    command = ["grep", "-rlF", *(f"--regexp={path}" for path in paths), installed]
    found = subprocess.run(command, capture_output=True, text=True, env={"LC_ALL": "C"})
    assert (found.returncode, found.stdout) == (1, "")


def test_every_library_has_its_license(installed, has_cuda):
    support = installed / "lib" / "mlc"
    libraries = support / "libraries"
    lines = (libraries / "LICENSES.txt").read_text(errors="replace").splitlines()
    listed = {name for line in lines if line.startswith("Libraries: ") for name in line.split()[1:]}
    assert listed == {str(path.relative_to(libraries)) for path in libraries.rglob("*.so*")}
    assert {"mlc", "lld", "sysroot_linux-64"} <= licensed_packages(support / "LICENSES.txt")
    assert (support / "libdevice.NOTICE.txt").exists() == has_cuda


def test_it_works_through_a_link_and_beside_other_libraries(installed, command, root, tmp_path):
    (tmp_path / "link").symlink_to(installed / "bin" / "mlc")
    (tmp_path / "libstdc++.so.6").write_text("another version")
    examples = root / "examples"
    flags = ["--data", examples / "digits.npz", "--target", "cpu", "--json"]
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    logs = command(tmp_path / "link")("train", examples / "digits.json", *flags, env=env).stdout
    assert json.loads(logs)["epoch"] == 1


def test_its_bundle_of_the_example_is_small_and_has_its_licenses(mlc, root, tmp_path):
    mlc("compile", root / "examples" / "digits.json", "--bundle")
    bundle = tmp_path / "digits"
    assert sum(path.stat().st_size for path in bundle.rglob("*")) < 80e6
    assert_loads_only_from(bundle, bundle / "digits")
    packages = licensed_packages(bundle / "lib" / "LICENSES.txt")
    assert {"mlc", "nlohmann_json", "hdf5", "libstdcxx"} <= packages
    assert not {"libllvm21", "ucc"} & packages


def test_a_cluster_takes_ucc_from_it(mlc, installed, hosts, shared_program, write_model, tmp_path):
    mlc("compile", write_model(resumable.MODEL), *resumable.FLAGS, "--replicas", 2, "-o", "job")
    shared_program.path = tmp_path / "job"
    chief = hosts.job(shared_program, 2, *TRAIN, *ENDLESS)[0].says("Step 20")
    maps = Path(f"/proc/{chief.process.pid}/maps").read_text()
    for plugin in ("ucc/libucc_tl_ucp.so", "ucx/libuct_cma.so.0"):
        assert f"{installed}/lib/mlc/libraries/{plugin}" in maps
    assert "envs/toolchain" not in maps


def test_it_compiles_for_gpus_with_the_users_ptxas(mlc, root, gpu_sim, write_model, tmp_path):
    toolkit = tmp_path / "toolkit"
    (toolkit / "bin").mkdir(parents=True)
    ptxas = toolkit / "bin" / "ptxas"
    ptxas.write_text(f'#!/bin/sh\ntouch ran\nexec "{root}/build/lib/mlc/ptxas" "$@"\n')
    ptxas.chmod(0o755)
    flags = ["--target", "cuda", "--gpu-arch", "sm_80"]
    mlc("compile", write_model(one_dense()), *flags, env={"CUDA_HOME": str(toolkit)})
    assert (tmp_path / "ran").exists()


def test_only_gpu_arch_needs_ptxas(mlc, command, gpu_sim, write_model):
    if TOOLKIT.exists() and not can_hide():
        pytest.skip("the CUDA toolkit cannot be hidden")
    first, *rest = [*(hiding(TOOLKIT) if TOOLKIT.exists() else []), "env", "PATH=", mlc.path]
    compile_ = [*rest, "compile", write_model(one_dense()), "--target", "cuda"]
    command(first)(*compile_)
    error = command(first)(*compile_, "--gpu-arch", "sm_80", status=2).stderr
    assert "--gpu-arch needs ptxas" in error and "CUDA_HOME" in error
    assert "so --gpu-arch is refused" in command(first)(*rest, "doctor").stdout


def test_a_path_that_the_loader_misreads_allows_only_bundles(
    installed, command, write_model, tmp_path
):
    mlc = command(linked_copy(installed, tmp_path / "a:b") / "bin" / "mlc")
    model = write_model(one_dense())
    assert "because of the ':' in that path" in mlc("compile", model, status=2).stderr
    assert "because of the ':' in that path" in mlc("doctor", status=1).stdout
    mlc("compile", model, "--bundle")


def test_dev_install_replaces_an_older_copy(root, tmp_path):
    prefix = tmp_path / "my prefix"
    kept = ["bin/other", "lib/mlc/libraries/libhdf5.so.1"]
    for name in ["bin/mlc", "lib/mlc/program.ld", "lib/mlc/libraries/libz.so.1", *kept]:
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).write_text("older")
    output = subprocess.check_output(
        [root / "dev", "install", prefix.name], cwd=tmp_path, text=True
    )
    assert output == f"installed {prefix}/bin/mlc\n"
    assert_trains_the_example(prefix, root, tmp_path)
    assert [(prefix / name).read_text() for name in kept] == ["older"] * len(kept)
