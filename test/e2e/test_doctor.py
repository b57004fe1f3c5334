"""mlc doctor: what it finds, and what it says of what is missing or broken."""

import os
import re
import shutil

import pytest
from installations import linked_copy

ROW = re.compile(r"^(ok|missing|broken) +(\S+) +(.*(?:\n +so .*)?)", re.MULTILINE)


def examine(mlc, **options):
    """Returns, for each subject, its rows as "state: text; so cost"."""
    rows = {}
    for state, subject, text in ROW.findall(mlc("doctor", **options).stdout):
        rows.setdefault(subject, []).append(f"{state}: " + re.sub(r"\n +", "; ", text))
    return {subject: "\n".join(lines) for subject, lines in rows.items()}


@pytest.fixture
def copy(installed, tmp_path):
    return linked_copy(installed, tmp_path / "copy")


def test_a_sound_installation(installed, command):
    found = examine(command(installed / "bin" / "mlc"))
    assert found["Installation"] == f"ok: {installed}"
    cores = len(os.sched_getaffinity(0))
    assert re.match(rf"ok: \S+ with (SSE|AVX|AVX2|AVX-512); {cores} cores? to run on", found["CPU"])
    assert re.fullmatch(rf"ok: UCC 1\.\d+\.\d+ in {installed}/lib/mlc/libraries", found["UCC"])


def test_a_build_without_cuda_says_so(mlc, has_cuda):
    assert ("built without the CUDA toolkit" in examine(mlc).get("CUDA", "")) != has_cuda


def test_simulated_gpus(mlc, gpu_sim):
    found = examine(mlc, env=gpu_sim | {"GPU_SIM_DEVICES": "2"})
    assert re.findall(r"ok: (gpu:\d) \(.*\), sm_90, 80.0 GiB", found["GPU"]) == ["gpu:0", "gpu:1"]
    for name in ("Driver", "cuBLASLt", "cuDNN", "NCCL"):
        assert re.fullmatch(rf"ok: .* \d+\.[\d.]+ at {gpu_sim['LD_LIBRARY_PATH']}/.*", found[name])
    assert re.fullmatch("ok: .*/ptxas", found["ptxas"])


@pytest.mark.parametrize(
    ("env", "subject", "expected"),
    [
        ({"GPU_SIM_STUB": "1"}, "Driver", "missing: there is no NVIDIA driver.*only on the CPU"),
        ({"GPU_SIM_DRIVER_VERSION": "12040"}, "Driver", "missing: .*too old.*version 580"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "GPU", "missing: .*CUDA_VISIBLE_DEVICES is ''"),
        ({"GPU_SIM_ARCH": "70"}, "GPU", "missing: .*too old: it is sm_70"),
        ({"GPU_SIM_ARCH": "75"}, "GPU", "ok: .*sm_75.*so it cannot run --precision mixed_bfloat16"),
    ],
)
def test_gpus_that_fall_short(mlc, gpu_sim, env, subject, expected):
    assert re.match(expected, examine(mlc, env=gpu_sim | env)[subject])


def test_no_driver_is_no_failure(mlc, gpu_sim):
    if shutil.which("nvidia-smi"):
        pytest.skip("this machine has a driver")
    found = examine(mlc)
    assert re.match("missing: there is no NVIDIA driver.*install.*only on the CPU", found["Driver"])
    assert "GPU" not in found


def test_an_unusable_library_has_its_remedy_and_its_cost(mlc, gpu_sim, tmp_path):
    shutil.copy(f"{gpu_sim['LD_LIBRARY_PATH']}/libcuda.so.1", tmp_path / "libnccl.so.2")
    found = examine(mlc, env={"LD_LIBRARY_PATH": f"{tmp_path}:{gpu_sim['LD_LIBRARY_PATH']}"})
    assert re.fullmatch(
        "missing: .*install a newer NCCL; so a job can use only one GPU", found["NCCL"]
    )


@pytest.mark.parametrize("damage", ["removed", "cut short"])
@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("libmlc_engine.a", "Installation"),
        ("Scrt1.o", "Installation"),
        ("libraries/libdnnl.so.3", "Installation"),
        ("libraries/libucp.so.0", "UCC"),
        ("libraries/ucc/libucc_tl_ucp.so", "UCC"),
    ],
)
def test_a_damaged_file_is_named(copy, command, name, subject, damage):
    file = copy / "lib" / "mlc" / name
    content = file.read_bytes()
    file.unlink()
    if damage == "cut short":
        file.write_bytes(content[: len(content) // 2])
    found = examine(command(copy / "bin" / "mlc"), status=1)
    assert re.match(f"broken: .*{file.name}.*; install mlc again; so ", found[subject])
    assert found["CPU"].startswith("ok")


def test_a_lost_header_is_named(copy, command):
    (copy / "include" / "mlc_hook.h").unlink()
    found = examine(command(copy / "bin" / "mlc"), status=1)
    assert re.match("broken: .*include/mlc_hook.h' is missing", found["Installation"])


def test_of_many_faults_only_the_first_are_named(copy, command):
    for file in copy.glob("lib/mlc/*.[ao]"):
        file.unlink()
    rows = examine(command(copy / "bin" / "mlc"), status=1)["Installation"].splitlines()
    assert len(rows) == 6 and "more files are missing or damaged" in rows[-1]


def test_the_list_of_files_may_be_lost_too(copy, command):
    (copy / "lib" / "mlc" / "files.txt").unlink()
    mlc = command(copy / "bin" / "mlc")
    assert "files.txt' is missing" in examine(mlc, status=1)["Installation"]
    assert mlc("doctor", status=1).stderr == "error: this installation of mlc is broken\n"
