"""./dev package: writes the build as a conda package and as an archive, into build/packages."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.package import conda
from tools.package.build import BUILD, CMAKE, version
from tools.package.dependencies import CacheCleanedError

PACKAGES = BUILD / "packages"


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="root", gname="root", deep=False)


def write_archive(scratch: Path, output: Path) -> Path:
    prefix = scratch / f"mlc-{version()}"
    install = [CMAKE, "--install", str(BUILD), "--prefix", str(prefix)]
    subprocess.check_call(install, stdout=subprocess.DEVNULL)
    # Every Linux can unpack gzip.
    archive = output / f"{prefix.name}-linux-x86_64.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(prefix, prefix.name, filter=anonymous)
    return archive


def main() -> None:
    with tempfile.TemporaryDirectory(dir=BUILD, prefix="packing.") as folder:
        scratch, output = Path(folder), Path(folder, "packages")
        try:
            files = [conda.write_channel(scratch, output), write_archive(scratch, output)]
        except (CacheCleanedError, OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"error: {error}")
        shutil.copytree(output, PACKAGES, copy_function=shutil.move, dirs_exist_ok=True)
    for file in files:
        written = PACKAGES / file.relative_to(output)
        print(f"wrote {written} ({written.stat().st_size / (1 << 20):.1f} MiB)")


if __name__ == "__main__":
    main()
