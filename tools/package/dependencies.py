"""The conda packages that mlc needs in order to run, found from the libraries that it uses."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# No library's package says these. The first is the glibc of the start files. oneDNN also has builds
# for other thread pools than OpenMP's, which mlc's kernels run on.
UNDECLARED = ["__glibc >=2.34,<3", "onednn * omp_*"]


class CacheCleanedError(Exception):
    """The unpacked packages hold their licences and their promises of compatibility."""


def compatible_versions(package: dict[str, Any]) -> list[str]:
    """What a package asks of those that link against it: its run exports."""
    info = Path(package.get("extracted_package_dir", "/nonexistent"), "info")
    if not info.is_dir():
        raise CacheCleanedError(
            f"conda's cache no longer holds {package['name']}, with its licence; "
            "delete build/envs/toolchain, and try again"
        )
    file = info / "run_exports.json"
    exports = json.loads(file.read_text()) if file.exists() else {}
    specs = exports.get("weak", []) + exports.get("strong", [])
    # rattler-build does not read conda's older spelling of "any version of this build".
    declared = [re.sub(r" ?=\*=", " * ", spec) for spec in specs]
    return declared or [f"{package['name']} >={package['version']}"]


def run_dependencies(environment: Path, libraries: Iterable[str]) -> list[str]:
    files = {f"lib/{name}" for name in libraries}
    specs = set(UNDECLARED)
    for record in (environment / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if files.intersection(package["files"]):
            specs.update(compatible_versions(package))
    return sorted(specs)
