"""./dev in a copy of the checkout, with stand-ins for the package manager and for its downloads."""

import hashlib
import http.server
import shutil
import subprocess
import threading

import pytest

# All that ./dev may take from the host, but for curl or wget.
UTILITIES = (
    "bash basename cat chmod dirname env find flock getconf grep head mkdir mktemp mv nproc "
    "realpath rm sed sha256sum uname"
)

# It and the tools that it installs note their calls, and fail if $FAILING names them.
MANAGER = b"""#!/bin/sh
name=$(basename "$0")
if [ "$2" = --yes ]; then
  echo "$name $1 $(basename "$5")" >> "$HOME/calls"
  echo "$@" > "$HOME/arguments"
  mkdir -p "$5/bin"
  for tool in cmake ninja ctest lit pytest; do
    cat "$0" > "$5/bin/$tool" && chmod +x "$5/bin/$tool"
  done
else
  echo "$name" >> "$HOME/calls"
fi
[ "$name" != "$FAILING" ]
"""


class Machine:
    """A home folder with a checkout in it, and a PATH with next to nothing on it."""

    def __init__(self, home, root):
        self.home = home
        self.checkout = home / "mlc"
        self.bin = home / "bin"
        self.bin.mkdir()
        for name in UTILITIES.split():
            self.borrow(name)
        shutil.copytree(root / "tools" / "dev", self.checkout / "tools" / "dev")
        environments = [
            "test/environment.yml",
            "test/browser.yml",
            "test/tensorflow.yml",
            "tools/bench/environments/pytorch.yml",
            "tools/package/environment.yml",
        ]
        for name in ["dev", "environment.yml", *environments]:
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, self.checkout / name)

    def borrow(self, name):
        (self.bin / name).symlink_to(shutil.which(name))

    def install(self, name):
        (self.bin / name).write_bytes(MANAGER)
        (self.bin / name).chmod(0o755)

    def dev(self, *args, status=0, **env):
        """Returns the calls that it made, and keeps its stderr in self.message."""
        calls = self.home / "calls"
        calls.write_text("")
        process = subprocess.run(
            [self.checkout / "dev", *args],
            env={"PATH": self.bin, "HOME": self.home, **env},
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert process.returncode == status, process.stderr
        self.message = process.stderr
        return calls.read_text().splitlines()


@pytest.fixture
def bare_machine(tmp_path, root):
    return Machine(tmp_path, root)


@pytest.fixture
def machine(bare_machine):
    bare_machine.install("micromamba")
    return bare_machine


class ReleasePage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault
        body, length = MANAGER, len(MANAGER)
        if self.path.endswith("/micromamba-linux-64.sha256") and fault != "no checksum":
            body = hashlib.sha256(b"other" if fault == "bad checksum" else MANAGER).hexdigest()
            body, length = body.encode(), 64
        elif not self.path.endswith("/micromamba-linux-64"):
            return self.send_error(404)
        elif fault == "cut off":
            body = body[:-20]
        self.server.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(params=["curl", "wget"])
def releases(request, bare_machine):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    bare_machine.borrow(request.param)
    with http.server.HTTPServer(("127.0.0.1", 0), ReleasePage) as server:
        server.fault, server.requests = None, 0
        server.env = {"MLC_MICROMAMBA_RELEASES": f"http://127.0.0.1:{server.server_port}"}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_micromamba_is_downloaded_once(bare_machine, releases):
    toolchain, test = bare_machine.dev("setup", "toolchain", "test", **releases.env)
    assert toolchain.startswith("micromamba-") and toolchain.endswith(" create toolchain")
    assert test.endswith(" create test")
    assert releases.requests == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("bad checksum", "does not match its published checksum"),
        ("no checksum", "could not download"),
        ("cut off", "could not download"),
    ],
)
def test_a_bad_download_is_neither_run_nor_kept(bare_machine, releases, fault, message):
    releases.fault = fault
    assert bare_machine.dev("build", status=1, **releases.env) == []
    assert message in bare_machine.message
    assert list((bare_machine.checkout / "build" / "envs").glob("[!.]*")) == []

    releases.fault = None
    assert bare_machine.dev("build", **releases.env)[1:] == ["cmake", "ninja"]


def test_with_nothing_to_download_with(bare_machine):
    bare_machine.dev("build", status=1)
    assert "install curl or wget, or put micromamba" in bare_machine.message


@pytest.mark.parametrize("manager", ["micromamba", "mamba", "conda"])
def test_build_makes_only_the_toolchain_with_the_manager_on_path(bare_machine, manager):
    bare_machine.install(manager)
    assert bare_machine.dev("build") == [f"{manager} create toolchain", "cmake", "ninja"]


def test_an_environment_is_updated_only_when_its_file_asks_for_more(machine):
    file = machine.checkout / "environment.yml"
    original = file.read_text()
    machine.dev("setup", "toolchain")

    file.write_text(original + "# A comment.\n")
    assert machine.dev("setup", "toolchain") == []

    file.write_text(original + "  - ucc>=1.3=cpu*  # A comment.\n")
    update = ["micromamba install toolchain"]
    assert machine.dev("setup", "toolchain", status=1, FAILING="micromamba") == update
    assert machine.dev("setup", "toolchain") == update
    arguments = (machine.home / "arguments").read_text()
    assert " --channel conda-forge mlir=" in arguments and arguments.endswith(" ucc>=1.3=cpu*\n")
    assert machine.dev("setup", "toolchain") == []

    file.write_text(original)
    assert machine.dev("setup", "toolchain") == []


def test_an_interrupted_creation_is_redone(machine):
    assert machine.dev("build", status=1, FAILING="micromamba") == ["micromamba create toolchain"]
    leftover = machine.checkout / "build" / "envs" / "toolchain" / "leftover"
    leftover.touch()
    assert machine.dev("build") == ["micromamba create toolchain", "cmake", "ninja"]
    assert not leftover.exists()


def test_a_moved_checkout_gets_a_new_environment(machine):
    machine.dev("build")
    machine.checkout = machine.checkout.rename(machine.home / "moved")
    assert machine.dev("build") == ["micromamba create toolchain", "cmake", "ninja"]


@pytest.mark.parametrize("folder", ["my projects", "a,b", "it's"])
def test_a_path_that_the_toolchain_breaks_on_is_refused(machine, folder):
    machine.checkout = machine.checkout.rename(machine.home / folder)
    assert machine.dev("demo", status=2) == []
    assert f"cannot build in '{machine.checkout}'" in machine.message


@pytest.mark.parametrize(
    ("tool", "suite"), [("ctest", "unit"), ("lit", "lit"), ("pytest", "python")]
)
def test_a_failing_suite_fails_the_run_but_does_not_stop_it(machine, tool, suite):
    assert machine.dev("test")[-3:] == ["ctest", "lit", "pytest"]
    assert machine.dev("test", status=1, FAILING=tool)[-3:] == ["ctest", "lit", "pytest"]
    assert machine.message.endswith(f"dev: failed: {suite}\n")


@pytest.mark.parametrize("tool", ["cmake", "ninja"])
def test_no_test_runs_after_a_failed_build(machine, tool):
    assert machine.dev("test", status=1, FAILING=tool)[-1] == tool


@pytest.mark.parametrize(
    ("args", "env", "message"),
    [
        ([], {}, "Usage: ./dev"),
        (["biuld"], {}, "unknown command 'biuld'"),
        (["test", "units"], {}, "not 'units'"),
        (["install"], {}, "install takes one folder"),
        (["install", ""], {}, "install takes one folder"),
        (["install", "--prefix=x"], {}, "install takes one folder"),
        (["install", "a:b"], {}, "the path may hold none of"),
        (["install", "$LIB"], {}, "the path may hold none of"),
        (["install", "a;b"], {}, "the path may hold none of"),
        (["install", "mlc/dev/below"], {}, "mlc/dev' is not a folder"),
        (["install", "mlc/docs/x"], {}, "docs and examples are themselves installed"),
        (["package", "x"], {}, "package takes no arguments"),
        (["gpu-sim"], {}, "gpu-sim needs a command"),
        (["setup", "../../test"], {}, "there is no environment"),
        (["build"], {"MLC_JOBS": "many"}, "MLC_JOBS must be a positive number"),
    ],
)
def test_bad_usage(machine, args, env, message):
    assert machine.dev(*args, status=2, **env) == []
    assert message in machine.message


def test_install_leaves_the_conda_package_alone(machine):
    support = machine.home / "env" / "lib" / "mlc"
    support.mkdir(parents=True)
    (support / "libraries").symlink_to("..")
    assert machine.dev("install", "env", status=2) == []
    assert "holds mlc's conda package" in machine.message


def configured(machine, targets):
    """Gives the checkout the build file that CMake would."""
    (machine.checkout / "build").mkdir()
    (machine.checkout / "build" / "build.ninja").write_text(
        "".join(f"build {target}: phony\n" for target in targets)
    )


def test_gpu_sim_runs_the_command_as_its_caller_would(machine):
    configured(machine, ["gpu_sim"])
    script = 'echo "$PWD $PATH $CC $LD_LIBRARY_PATH" >&2; exit 7'
    calls = machine.dev("gpu-sim", "bash", "-c", script, status=7, CC="cc", LD_LIBRARY_PATH="/own")
    assert calls[-1] == "ninja"
    libraries = machine.checkout / "build" / "test" / "gpu_sim" / "lib"
    assert machine.message.endswith(f"{machine.home} {machine.bin} cc {libraries}:/own\n")


@pytest.mark.parametrize("has_packages", [True, False])
def test_gpu_sim_lends_its_python_to_a_script_that_needs_it(machine, has_packages):
    configured(machine, ["gpu_sim"])
    machine.dev("setup", "test")
    scripts = {
        machine.bin / "python3": f"#!/bin/sh\necho own >&2\nexit {int(not has_packages)}",
        machine.checkout / "build/envs/test/bin/python3": "#!/bin/sh\necho lent >&2",
        machine.home / "check": "#!/usr/bin/env python3\n",
    }
    for path, text in scripts.items():
        path.write_text(text)
        path.chmod(0o755)
    machine.dev("gpu-sim", "./check")
    assert machine.message.endswith("own\n" if has_packages else "lent\n")


def test_gpu_sim_runs_nothing_without_its_libraries(machine):
    configured(machine, ["mlc"])
    machine.dev("gpu-sim", "mkdir", "ran", status=1)
    assert "the simulator needs the CUDA toolkit" in machine.message
    machine.dev("gpu-sim", "mkdir", "ran", status=1, FAILING="ninja")
    assert not (machine.home / "ran").exists()
