"""What the manual refers to exists: pages, headings, files, lines of code and flags."""

import functools
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest
from manual import MANUAL, README, ROOT, WRITTEN_PAGES, Page

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
SOURCE_PATH = re.compile(
    r"(cmake|compiler|dialects|docs|examples|kernels|runtime|test|tools)/[a-z0-9_./-]*"
)
MLC_COMMAND = re.compile(r"(?:^|[ /])mlc ([a-z]+)\b(.*)")
PROGRAM_COMMAND = re.compile(r"/[\w-]+ (train|evaluate|predict)\b(.*)")
# Those of other programs, and of the GPU bundle's script, where the text names them alone.
FOREIGN_FLAGS = {"--bind-to", "--load", "--parts", "--match", "--precisions"}

each_page = pytest.mark.parametrize("page", WRITTEN_PAGES, ids=str)


@functools.cache
def help_of(*command):
    return subprocess.check_output([*command, "--help"], cwd=ROOT, text=True)


def flags_of(*command):
    """Those that its help lists, not those that it merely mentions."""
    entries = re.findall(r"^ +((?:-[\w-]+,? +)*-[\w-]+)", help_of(*command), re.MULTILINE)
    return set(FLAG.findall(" ".join(entries)))


@pytest.fixture(scope="module")
def mlc_flags():
    """By command; those of mlc itself are under ""."""
    mlc = ROOT / "build/bin/mlc"
    listing = help_of(mlc).split("SUBCOMMANDS:")[1].split("Example:")[0]
    commands = re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE)
    return {"": flags_of(mlc)} | {name: flags_of(mlc, name) for name in commands}


@pytest.fixture
def program_flags(regressor):
    return {name: flags_of(regressor.path, name) for name in ("train", "evaluate", "predict")}


@each_page
def test_links_resolve(page):
    for link in page.links():
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.path.parent / unquote(url.path) if url.path else page.path
        assert target.exists(), link
        if url.fragment:
            assert unquote(url.fragment) in Page(target).anchors(), link


def test_the_readme_lists_every_page():
    assert {str(page) for page in MANUAL} - set(README.links()) == set()


@each_page
def test_named_files_exist(page):
    paths = filter(SOURCE_PATH.fullmatch, page.code_spans())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_quoted_code_is_in_its_file():
    """A listing names each file in a comment, and leaves things out with three dots."""
    for block in Page(ROOT / "docs/extending.md").blocks():
        before, *parts = re.split(r"^// (\S+)\n", block.text, flags=re.MULTILINE)
        assert before == ""
        for path, quote in zip(parts[::2], parts[1::2], strict=True):
            rest = "".join((ROOT / path).read_text().split())
            for piece in quote.split("..."):
                text = "".join(piece.split())
                assert text in rest, f"{path} lacks: {piece}"
                rest = rest[rest.index(text) + len(text) :]


def test_every_flag_has_a_row_in_a_table(mlc_flags, program_flags):
    cells = [
        cell
        for page in MANUAL
        if page.path.name not in ("from-tensorflow.md", "limits.md")
        for cell in page.first_column()
    ]
    flags = set().union(*mlc_flags.values(), *program_flags.values()) - {"--help"}
    assert flags - set(FLAG.findall(" ".join(cells))) == set()


@each_page
def test_commands_have_only_their_own_flags(page, mlc_flags, program_flags):
    listings = [block for block in page.blocks() if block.language in ("", "sh")]
    for line in [line for block in listings for line in block.commands()] + page.code_spans():
        for command in re.split(r" (?:&&|\||#) ", line):
            for pattern, flags in (MLC_COMMAND, mlc_flags), (PROGRAM_COMMAND, program_flags):
                if (found := pattern.search(command)) and found[1] in flags:
                    assert set(FLAG.findall(found[2])) - flags[found[1]] == set(), line


@each_page
def test_flags_in_the_text_exist(page, mlc_flags):
    passes = re.findall(r"^### `(-[\w-]+)`", (ROOT / "docs/reference/passes.md").read_text(), re.M)
    known = FOREIGN_FLAGS.union(*mlc_flags.values(), (f"-{name}" for name in passes))
    known |= flags_of(sys.executable, "-m", "tools.bench")
    known |= flags_of(sys.executable, "-m", "tools.gpu_bundle")
    spans = [span for span in page.code_spans() if span.startswith("--")]
    assert set(FLAG.findall(" ".join(spans))) - known == set()
