"""./dev package, and the two things that it writes."""

import json
import subprocess
from pathlib import Path

import pytest
from installations import assert_trains_the_example, licensed_packages, run_elsewhere

from tools.package.dependencies import CacheCleanedError, run_dependencies


@pytest.fixture(scope="session")
def packages(root, make_once):
    make_once("packed", lambda _: subprocess.check_call([root / "dev", "package"]))
    return root / "build" / "packages"


@pytest.fixture
def version(mlc):
    return mlc("--version").stdout.split()[1]


def mirror_toolchain(root, channel):
    """Makes a channel of the toolchain's packages, so that the solver needs no network."""
    indexes = {
        platform: {"packages": {}, "packages.conda": {}} for platform in ("linux-64", "noarch")
    }
    for platform in indexes:
        (channel / platform).mkdir(parents=True)
    for record in (root / "build/envs/toolchain/conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        file = Path(package["extracted_package_dir"]).with_name(package["fn"])
        if not file.exists():
            pytest.skip(f"conda's cache no longer holds {file.name}")
        (channel / package["subdir"] / file.name).symlink_to(file)
        fields = [
            "name",
            "version",
            "build",
            "build_number",
            "depends",
            "license",
            "size",
            "sha256",
        ]
        kind = "packages.conda" if file.suffix == ".conda" else "packages"
        indexes[package["subdir"]][kind][file.name] = {key: package[key] for key in fields}
    for platform, index in indexes.items():
        (channel / platform / "repodata.json").write_text(json.dumps(index))
    return channel


def test_the_archive_trains_the_example(packages, version, root, tmp_path):
    folder = tmp_path / "with a space"
    folder.mkdir()
    subprocess.check_call(
        ["tar", "-xf", packages / f"mlc-{version}-linux-x86_64.tar.gz"], cwd=folder
    )
    assert [path.name for path in folder.iterdir()] == [f"mlc-{version}"]
    assert_trains_the_example(folder / f"mlc-{version}", root, tmp_path)


def test_the_conda_package_trains_the_example(packages, version, command, root, tmp_path):
    prefix = tmp_path / "env"
    channels = ["-c", packages, "-c", mirror_toolchain(root, tmp_path / "mirror")]
    micromamba = command(root / "build" / "envs" / "package" / "bin" / "micromamba")
    micromamba(
        "create", "-y", "--no-rc", "--override-channels", *channels, "-p", prefix, f"mlc=={version}"
    )
    names = {path.name.rsplit("-", 2)[0] for path in prefix.glob("conda-meta/*.json")}
    assert not {"python", "clang", "llvmdev", "zlib", "sysroot_linux-64"} & names
    assert_trains_the_example(prefix, root, tmp_path)

    model = prefix / "share" / "mlc" / "examples" / "digits.json"
    run_elsewhere(root, tmp_path, prefix / "bin" / "mlc", "compile", model, "--bundle", "-o", "out")
    assert {"mlc", "hdf5"} <= licensed_packages(tmp_path / "out" / "lib" / "LICENSES.txt")


def test_dependencies_are_what_the_libraries_packages_ask_for(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    for name in ("exports", "silent", "unused"):
        cached = tmp_path / "cache" / name
        (cached / "info").mkdir(parents=True)
        package = {"name": name, "version": "1.2", "files": [f"lib/lib{name}.so.1"]}
        record = json.dumps(package | {"extracted_package_dir": str(cached)})
        (tmp_path / "conda-meta" / f"{name}-1.2-0.json").write_text(record)
    (tmp_path / "cache/exports/info/run_exports.json").write_text('{"weak": ["exports >=1.2,<2"]}')

    libraries = ["libexports.so.1", "libsilent.so.1"]
    added = set(run_dependencies(tmp_path, libraries)) - set(run_dependencies(tmp_path, []))
    assert added == {"exports >=1.2,<2", "silent >=1.2"}

    (tmp_path / "cache/silent/info").rmdir()
    with pytest.raises(CacheCleanedError, match="no longer holds silent"):
        run_dependencies(tmp_path, libraries)
