"""mlc compile --emit library: the files that it writes."""

import json
import re
import shutil

import pytest
from library.hosts import CONVOLUTION, HERE, STRICT, TOOLCHAIN, build_host, compile_library
from model_json import input_layer, layer, one_dense, sequential

LIBRARY = ["compile", "net.json", "--emit", "library"]
ODD = "\"a'*/ /* <script> ??/ ??= \\\n\t%s {} é模\u202e1\\"


@pytest.fixture(autouse=True)
def model(tmp_path):
    (tmp_path / "net.json").write_text(json.dumps(one_dense()))


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def exports_of(command, library):
    listing = command(TOOLCHAIN / "llvm-nm")("--dynamic", "--defined-only", "-j", library).stdout
    return sorted(listing.split())


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_only_the_api_and_the_image_are_exported(mlc, command, request, target):
    if target == "cuda":
        request.getfixturevalue("gpu_sim")
    library = compile_library(mlc, CONVOLUTION, "net", "--target", target)
    api = [f"{name}@@MLC_1" for name in (HERE / "exports.txt").read_text().split()]
    assert exports_of(command, library) == sorted([*api, "net_image@@MLC_MODEL"])


def test_the_files_take_the_models_name_and_are_for_avx2(mlc, tmp_path):
    def files(*flags):
        assert "wrote ./libnet.so and ./net.h" in mlc(*LIBRARY, *flags).stderr
        return files_in(tmp_path)

    assert files() == files("--cpu", "x86-64-v3") != files("--cpu", "x86-64")


@pytest.mark.parametrize(
    ("output", "library", "header", "function"),
    [
        ("my net-2.v1", "libmy net-2.v1.so", "my net-2.v1.h", "my_net_2_v1_image"),
        ("libsmall.so.1", "libsmall.so.1", "small.h", "small_image"),
        ("3d.so", "3d.so", "3d.h", "model_3d_image"),
        ("mlc_model", "libmlc_model.so", "mlc_model.h", "model_mlc_model_image"),
        ('é"*;', 'libé"*;.so', 'é"*;.h', "xc3xa9_image"),
    ],
)
def test_any_name_gives_a_c_identifier(mlc, command, tmp_path, output, library, header, function):
    (tmp_path / "out").mkdir()
    mlc(*LIBRARY, "-o", f"out/{output}")
    assert set(files_in(tmp_path / "out")) == {library, header}
    assert f"{function}@@MLC_MODEL" in exports_of(command, f"out/{library}")
    (tmp_path / "use.c").write_text(
        f"const mlc_model_image *use(void) {{ return {function}(); }}\n"
    )
    (tmp_path / "out" / header).rename(tmp_path / "copy.h")
    command(TOOLCHAIN / "clang")(*STRICT, "-fsyntax-only", "-include", "copy.h", "use.c")


def test_odd_names_stay_text_in_the_header_and_the_trace(mlc, command, tmp_path):
    model = sequential(
        input_layer(4, name=f"in {ODD}"),
        layer("Dense", f"out {ODD}", units=2),
        loss="mse",
        metrics=[{"class_name": "MeanAbsoluteError", "config": {"name": f"metric {ODD}"}}],
    )
    model["config"]["name"] = ODD
    library = compile_library(mlc, model, "odd")
    assert (tmp_path / "odd.h").read_bytes().isascii()
    host = build_host(command(TOOLCHAIN / "clang"), "names.c", [library], "-std=c99")
    names = [ODD, f"in {ODD}", f"out {ODD}", f"out {ODD}", f"out {ODD}/kernel", f"metric {ODD}"]
    assert command(host)().stdout.split("\0")[:-1] == names
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert f"out {ODD}" in {e["args"]["layer"] for e in events if e.get("cat") == "kernel"}
    assert [e["args"]["step"] for e in events if e.get("cat") == "step"] == [4, 5, 6]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("own", "would replace 'own.h', which mlc did not write"),
        ("link.so", "would overwrite the model"),
        (".", "names no file"),
        ("absent/", "names no file"),
        ("", "names no file"),
        ("/dev/null", "names no file"),
        ("absent/net", "does not exist"),
        ("-", "-o - prints text"),
    ],
)
def test_refusals(mlc, tmp_path, output, message):
    (tmp_path / "own.h").write_text("int own;\n")
    (tmp_path / "link.so").symlink_to("net.json")
    before = files_in(tmp_path)
    assert message in mlc(*LIBRARY, "-o", output, status=2).stderr
    assert files_in(tmp_path) == before


def test_a_failure_leaves_both_earlier_files(mlc, tmp_path):
    mlc(*LIBRARY)
    before = files_in(tmp_path)
    error = mlc(*LIBRARY, "--batch-size", 5, status=1, max_file_bytes=1 << 20).stderr
    assert "File too large" in error
    assert files_in(tmp_path) == before


def test_a_moved_bundle_needs_only_glibc_and_asks_little_of_its_host(mlc, command, tmp_path):
    compile_library(mlc, CONVOLUTION, "net", "--bundle")
    moved = shutil.move(tmp_path / "net", tmp_path / "a b")
    assert {path.name for path in moved.iterdir()} == {"lib", "libnet.so", "net.h"}
    loader = command("/lib64/ld-linux-x86-64.so.2")
    found = dict(re.findall(r"(\S+) => (.*) \(0x", loader("--list", moved / "libnet.so").stdout))
    outside = {name.split(".")[0] for name, path in found.items() if str(moved) not in path}
    assert "libdnnl.so.3" in found
    assert outside <= {"libc", "libm", "libdl", "libpthread", "librt"}

    # A host's own copy of any of these serves in place of the bundle's.
    replaceable = ("libstdc++", "libgcc_s", "libgomp", "libcrypto")
    users = [path for path in moved.rglob("*.so*") if not path.name.startswith(replaceable)]
    listing = command(TOOLCHAIN / "llvm-objdump")("--private-headers", *users).stdout
    newest = {"GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "OPENSSL": (3, 0, 0), "GOMP": (4, 5)}
    for family, limit in newest.items():
        needed = re.findall(rf" {family}_([\d.]+)$", listing, re.M)
        assert max(tuple(map(int, version.split("."))) for version in needed) <= limit, family
