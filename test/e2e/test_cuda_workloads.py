"""NVIDIA's own tools accept what mlc makes of the benchmark's models. None needs a device."""

import re
import subprocess

import pytest

from tools.bench.keras_models import compiled_model
from tools.bench.workloads import WORKLOADS

ARCHS = [75, 80, 90, 100]
MODELS = [name for name in WORKLOADS if "-" not in name]


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """Returns the JSON file of a workload."""
    folder = tmp_path_factory.mktemp("workloads")

    def write(name):
        path = folder / f"{name}.json"
        if not path.exists():
            path.write_text(compiled_model(WORKLOADS[name]).to_json())
        return path

    return write


def assert_assembles_without_spills(root, ptx):
    kernels = ptx.read_text().count(".entry ")
    for arch in ARCHS:
        command = [root / "build/lib/mlc/ptxas", "-v", f"-arch=sm_{arch}", ptx, "-o", "/dev/null"]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        spills = re.findall(r"for (\w+)\n.* (\d+) bytes spill stores, (\d+) bytes spill", report)
        assert len(spills) == kernels > 0
        assert [name for name, *counts in spills if counts != ["0", "0"]] == [], f"sm_{arch}"


@pytest.mark.usefixtures("gpu_sim")
@pytest.mark.parametrize(
    ("name", "flags"),
    [(name, "") for name in MODELS]
    + [("recommender", "--replicas 4"), ("resnet20", "--replicas 4 --precision mixed_bfloat16")],
)
def test_ptxas_spills_no_register(mlc, root, tmp_path, model_file, name, flags):
    size = WORKLOADS[name].batch_size
    flags = ["--target", "cuda", "--batch-size", size, *flags.split()]
    mlc("compile", model_file(name), *flags, "--emit", "ptx", "-o", "kernels.ptx")
    assert_assembles_without_spills(root, tmp_path / "kernels.ptx")


@pytest.mark.parametrize("name", ["convnet", "resnet20", "mobilenetv2", "resnet50"])
def test_the_real_cudnn_plans_every_convolution(gpu_sim, root, command, model_file, name):
    plan_calls = command(root / "build/test/unit/bin/plan_calls")
    choices = [(arch, "float32") for arch in ARCHS] + [(80, "tf32"), (90, "mixed_bfloat16")]
    for arch, precision in choices:
        environment = {**gpu_sim, "GPU_SIM_ARCH": str(arch)}
        planned = plan_calls(
            model_file(name), WORKLOADS[name].batch_size, precision, env=environment
        )
        assert int(planned.stdout) >= 3
