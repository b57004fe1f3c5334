"""Each folder includes only what the layout in docs/architecture.md allows."""

import graphlib
import itertools
import os
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

PRODUCT = "dialects compiler kernels runtime tools examples"

# The program's main is a client of the C API like any other.
TOOLS = "tools !tools/program"

# Headers, and the folders that may include them, except those after a "!". The first row that
# matches decides, and the C++ library's headers match none. test/ may include anything.
USERS = {
    "dialects/*": f"dialects compiler {TOOLS}",
    "compiler/*": f"compiler {TOOLS}",
    "kernels/cpu/*": f"kernels/cpu {TOOLS}",
    "kernels/cuda/*": f"kernels/cuda {TOOLS}",
    "kernels/*": f"kernels {TOOLS}",
    "runtime/api/*": "runtime tools",
    "runtime/abi/* runtime/support/*": f"compiler kernels runtime {TOOLS}",
    "runtime/device/library.h": f"kernels runtime {TOOLS}",
    "runtime/device/cpu/threads.h": f"kernels/cpu runtime {TOOLS}",
    "runtime/device/cuda/*": f"kernels/cuda runtime/device/cuda {TOOLS}",
    "runtime/*": f"runtime {TOOLS}",
    "tools/program/*": "tools",
    "tools/*": TOOLS,
    "examples/*": "examples",
    "test/* gtest/* gmock/*": "",
    "mlir/* mlir-c/* llvm/* llvm-c/* lld/* clang/*": f"dialects compiler {TOOLS}",
    "cuda* cublas* cudnn* nccl* nvml* nvrtc* nvtx* gpuintrin.h": "kernels/cuda runtime/device/cuda",
    "oneapi/* dnnl*": "kernels/cpu",
    "ucc/*": "runtime/device/cpu",
    "Python.h python* pybind11/* nanobind/*": "",
    "*.* */*": "compiler kernels runtime tools examples",
}

SOURCES = {".c", ".cpp", ".h", ".inc", ".td"}
INCLUDE = re.compile(r'^[ \t]*(?:#[ \t]*)?include[ \t]*([<"])([^">]+)', re.MULTILINE)


def includes(root):
    """Yields each source file and header that it includes. The tree's paths are from its root."""
    for folder in PRODUCT.split():
        for path in sorted(path for path in (root / folder).rglob("*") if path.suffix in SOURCES):
            source = path.relative_to(root)
            for bracket, header in INCLUDE.findall(path.read_text()):
                is_beside = bracket == '"' and (path.parent / header).exists()
                start = source.parent if is_beside or header.startswith("..") else Path()
                yield source, Path(os.path.normpath(start / header))


def is_allowed(source, header):
    for patterns, users in USERS.items():
        if any(fnmatchcase(str(header), pattern) for pattern in patterns.split()):
            around = [user for user in users.split() if source.is_relative_to(user.lstrip("!"))]
            return bool(around) and not any(user.startswith("!") for user in around)
    return True


def forbidden(root):
    return [
        f"{source} includes {header}"
        for source, header in includes(root)
        if not is_allowed(source, header)
    ]


def part_of(path):
    """A folder in a top folder, or a file there, of which those with one stem count as one."""
    return path.parts[1].partition(".")[0]


def cycle(root, folder):
    """The includes of one cycle among the folder's parts."""
    uses = defaultdict(dict)
    for source, header in includes(root):
        if source.parts[0] == header.parts[0] == folder:
            user, used = part_of(source), part_of(header)
            if user != used:
                uses[user].setdefault(used, f"{source} includes {header}")
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return sorted(uses[user][used] for used, user in itertools.pairwise(error.args[1]))
    return []


def test_no_folder_includes_what_the_layout_forbids(root):
    assert {source.parts[0] for source, _ in includes(root)} == set(PRODUCT.split())
    assert forbidden(root) == []


@pytest.mark.parametrize("folder", ["compiler", "runtime"])
def test_the_parts_of_a_folder_form_no_cycle(root, folder):
    assert cycle(root, folder) == []


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("source", "line", "header"),
    [
        ("runtime/data/a.cpp", '#include "compiler/driver.h"', "compiler/driver.h"),
        ("runtime/data/a.cpp", "#include <compiler/driver.h>", "compiler/driver.h"),
        ("runtime/data/a.cpp", '#include "../../compiler/driver.h"', "compiler/driver.h"),
        ("runtime/data/a.cpp", "#include <runtime/../compiler/driver.h>", "compiler/driver.h"),
        ("runtime/data/a.h", "  #  include<llvm/ADT/Twine.h>", "llvm/ADT/Twine.h"),
        ("runtime/api/a.c", "#include <Python.h>", "Python.h"),
        ("runtime/engine/a.cpp", "#include <cuda.h>", "cuda.h"),
        ("kernels/cuda/a.inc", "#include <oneapi/dnnl/dnnl.hpp>", "oneapi/dnnl/dnnl.hpp"),
        ("kernels/cpu/a.cpp", '#include "runtime/device/cuda/gpu.h"', "runtime/device/cuda/gpu.h"),
        ("compiler/a.cpp", '#include "runtime/engine/engine.h"', "runtime/engine/engine.h"),
        ("dialects/nn/a.td", 'include "compiler/passes.td"', "compiler/passes.td"),
        ("dialects/nn/a.cpp", "#include <nlohmann/json.hpp>", "nlohmann/json.hpp"),
        ("compiler/a.cpp", '#include "tools/mlc/request.h"', "tools/mlc/request.h"),
        ("kernels/cuda/a.cpp", '#include "kernels/cpu/onednn.h"', "kernels/cpu/onednn.h"),
        ("runtime/api/a.cpp", '#include "../device/cuda/gpu.h"', "runtime/device/cuda/gpu.h"),
        ("tools/program/a.cpp", '#include "runtime/engine/engine.h"', "runtime/engine/engine.h"),
        ("tools/program/a.cpp", "#include <llvm/ADT/Twine.h>", "llvm/ADT/Twine.h"),
        ("examples/a.c", '#include "runtime/api/mlc.h"', "runtime/api/mlc.h"),
        ("tools/mlc/a.cpp", '#include "test/gpu_sim/memory.h"', "test/gpu_sim/memory.h"),
    ],
)
def test_a_planted_include_is_found(tmp_path, source, line, header):
    plant(tmp_path, {source: f"#include <vector>\n{line}\n"})
    assert forbidden(tmp_path) == [f"{source} includes {header}"]


def test_a_planted_cycle_is_found(tmp_path):
    files = {
        "runtime/a/a.h": '#include "runtime/b/inner/b.h"',
        "runtime/b/other.cpp": '#include "../c.h"',
        "runtime/c.cpp": '#include "c.h"',
        "runtime/c.h": "",
    }
    plant(tmp_path, files)
    assert cycle(tmp_path, "runtime") == []
    plant(tmp_path, {"runtime/c.h": "#include <runtime/a/a.h>"})
    assert cycle(tmp_path, "runtime") == [
        "runtime/a/a.h includes runtime/b/inner/b.h",
        "runtime/b/other.cpp includes runtime/c.h",
        "runtime/c.h includes runtime/a/a.h",
    ]
