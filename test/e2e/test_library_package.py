"""The CMake package, the pkg-config file and the examples, against an installed mlc."""

import re
import shlex
import shutil

import pytest
from library.hosts import PATH, STRICT, TOOLCHAIN


@pytest.fixture
def examples(installed, tmp_path):
    return shutil.copytree(installed / "share" / "mlc" / "examples", tmp_path / "my examples")


@pytest.fixture
def cmake(command):
    cmake = command(TOOLCHAIN / "cmake")
    cmake.env = {"PATH": PATH, "CC": "clang", "CXX": "clang++"}
    return cmake


@pytest.fixture
def configure(cmake, installed):
    def configure_(source, *flags, prefix=installed, status=0):
        prefix = f"-DCMAKE_PREFIX_PATH={prefix}"
        return cmake("-S", source, "-B", "my build", prefix, *flags, status=status)

    return configure_


def compiled_models(cmake):
    return sorted(re.findall(r"Compiling the model (\w+)", cmake("--build", "my build").stdout))


def test_the_c_example_learns_and_is_clean_under_the_sanitizers(
    examples, configure, cmake, command, tmp_path
):
    flags = " ".join([*STRICT, "-std=c99", "-fsanitize=address,leak"])
    configure(examples / "c", "-G", "Ninja", f"-DCMAKE_C_FLAGS={flags}")
    assert compiled_models(cmake) == ["circle", "circle_x4"]
    process = command(tmp_path / "my build" / "train_circle")(status=None)
    if "Shadow memory range interleaves" in process.stderr:
        pytest.skip("the kernel leaves no room for the sanitizer")
    assert (process.returncode, process.stderr) == (0, "")
    accuracies = dict(re.findall(r"step (\d+) .*accuracy: (\S+)", process.stdout))
    assert 0.8 < float(accuracies["200"]) < float(accuracies["400"])
    inside, outside = map(float, re.findall(r"is inside: (\S+)", process.stdout))
    assert inside > 0.9 and outside < 0.1


def test_the_cpp_example_trains_and_follows_its_model(
    examples, configure, cmake, command, tmp_path
):
    configure(examples / "cpp", "-G", "Unix Makefiles", f"-DCMAKE_CXX_FLAGS={' '.join(STRICT)}")
    assert compiled_models(cmake) == ["digits"]
    output = command(tmp_path / "my build" / "fit_digits")(examples / "digits.npz").stdout
    *earlier, last = map(float, re.findall(r"val_accuracy: (\S+)", output))
    assert max(earlier) < 0.95 <= last
    assert (tmp_path / "digits.weights.h5").exists()
    assert compiled_models(cmake) == []
    (examples / "digits.json").touch()
    assert compiled_models(cmake) == ["digits"]


def test_a_host_links_where_the_prefix_has_a_comma(examples, configure, cmake, installed, tmp_path):
    prefix = tmp_path / "mlc, moved"
    shutil.copytree(installed / "lib" / "cmake", prefix / "lib" / "cmake")
    for folder in "bin", "include", "lib/mlc":
        (prefix / folder).symlink_to(installed / folder)
    configure(examples / "c", "-G", "Ninja", prefix=prefix)
    assert compiled_models(cmake) == ["circle", "circle_x4"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_model_is_compiled_again_when_it_or_its_flags_or_mlc_change(
    examples, configure, cmake, installed, tmp_path, generator
):
    prefix = tmp_path / "moved mlc"
    for folder in "bin", "include", "lib/cmake":
        shutil.copytree(installed / folder, prefix / folder)
    (prefix / "lib" / "mlc").symlink_to(installed / "lib" / "mlc")
    model = (examples / "c" / "circle.json").rename(tmp_path / "my net.json")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(user NONE)
        find_package(mlc REQUIRED)
        mlc_add_model(net "my net.json" --batch-size ${ROWS} --metrics "" --freeze "hidden|a;b")
    """)
    header = tmp_path / "my build" / "mlc_models" / "net" / "net.h"

    configure(".", "-G", generator, "-DROWS=4", prefix=prefix)
    assert compiled_models(cmake) == ["net"]
    assert "NET_METRIC_COUNT 1" in header.read_text()
    assert compiled_models(cmake) == []
    configure(".", "-DROWS=6", prefix=prefix)
    assert compiled_models(cmake) == ["net"]
    assert "NET_BATCH_SIZE 6" in header.read_text()
    for changed in model, prefix / "bin" / "mlc":
        changed.touch()
        assert compiled_models(cmake) == ["net"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("find_package(mlc 99 REQUIRED)", 'compatible with requested version "99"'),
        ("find_package(mlc REQUIRED)\nmlc_add_model(net net.json --bundle)", "takes no --bundle"),
    ],
)
def test_what_cannot_work_fails_to_configure(configure, tmp_path, lines, message):
    project = "cmake_minimum_required(VERSION 3.20)\nproject(user NONE)\n"
    (tmp_path / "CMakeLists.txt").write_text(project + lines)
    assert message in " ".join(configure(".", "-G", "Ninja", status=1).stderr.split())


def test_pkg_config_finds_the_headers_and_the_compiler(command, installed, examples):
    def ask(question):
        env = {"PKG_CONFIG_PATH": str(installed / "lib" / "pkgconfig")}
        return command(shutil.which("pkg-config", path=PATH))(question, "mlc", env=env).stdout

    hook = examples / "hook" / "warm_up.c"
    command(TOOLCHAIN / "clang")(*shlex.split(ask("--cflags")), "-fsyntax-only", hook)
    compiler = ask("--variable=mlc").strip().replace("\\ ", " ")
    assert (installed / "bin" / "mlc").samefile(compiler)
    assert command(compiler)("--version").stdout == f"mlc {ask('--modversion')}"
