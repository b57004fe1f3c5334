"""The conda package. It takes its shared libraries from the environment, as other packages do."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

from tools.package import build
from tools.package.dependencies import run_dependencies

RATTLER_BUILD = build.BUILD / "envs" / "package" / "bin" / "rattler-build"
# Those of lib/mlc/LICENSES.txt.
LICENSES = [
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-3-Clause",
    "BSL-1.0",
    "GPL-3.0-only WITH GCC-exception-3.1",
    "LGPL-2.1-or-later",
    "MIT",
]
LIBDEVICE_LICENSE = "LicenseRef-NVIDIA-End-User-License-Agreement"


def recipe() -> dict[str, object]:
    install = shlex.join([build.CMAKE, "--install", str(build.BUILD), "--component", "mlc"])
    return {
        "package": {"name": "mlc", "version": build.version()},
        "build": {
            "string": "cuda_0" if build.has_cuda() else "cpu_0",
            "script": [
                f'{install} --prefix "$PREFIX"',
                'ln -s .. "$PREFIX/lib/mlc/libraries"',
                'cp "$PREFIX/lib/mlc/LICENSES.txt" .',
            ],
            # mlc is relocatable already, and glibc's link stubs must stay as they are.
            "dynamic_linking": {"binary_relocation": False},
        },
        "requirements": {"run": run_dependencies(build.TOOLCHAIN, build.direct_libraries())},
        "about": {
            "summary": "Compiles a Keras model into a native program that trains it",
            "license": " AND ".join(LICENSES + [LIBDEVICE_LICENSE] * build.has_cuda()),
            "license_file": "LICENSES.txt",
        },
    }


def write_channel(scratch: Path, channel: Path) -> Path:
    """Makes `channel` a conda channel with the one package, and returns that."""
    source, output = scratch / "recipe" / "recipe.yaml", scratch / "rattler-build"
    source.parent.mkdir()
    source.write_text(json.dumps(recipe(), indent=1))  # JSON is YAML too.
    options = ["--no-include-recipe", "--test=skip", "--log-style=plain"]
    command = [
        str(RATTLER_BUILD),
        "build",
        f"--recipe={source}",
        f"--output-dir={output}",
        *options,
    ]
    process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if process.returncode != 0:
        raise OSError(f"rattler-build failed:\n{process.stdout}")
    for platform in ("linux-64", "noarch"):
        # Without their modes: rattler-build lets only its user read a package.
        shutil.copytree(output / platform, channel / platform, copy_function=shutil.copyfile)
    return next(channel.glob("linux-64/*.conda"))
