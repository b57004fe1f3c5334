"""The build that is packed."""

import subprocess
from pathlib import Path

BUILD = Path("build").absolute()
TOOLCHAIN = BUILD / "envs" / "toolchain"
CMAKE = str(TOOLCHAIN / "bin" / "cmake")


def version() -> str:
    return subprocess.check_output([BUILD / "bin" / "mlc", "--version"], text=True).split()[1]


def direct_libraries() -> list[str]:
    """What mlc and its programs are linked against or open, as paths in the toolchain's lib."""
    command = [str(BUILD / "bin" / "mlc-ship"), "list-libraries"]
    return subprocess.check_output(command, text=True).split()


def has_cuda() -> bool:
    return (BUILD / "lib" / "mlc" / "libdevice.bc").exists()
