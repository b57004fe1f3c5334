"""Reads the README and the pages of the manual."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Block:
    """A listing. An indented one has no language."""

    language: str
    text: str

    def commands(self):
        return [line for line in self.text.replace("\\\n", "").splitlines() if line.strip()]


class Page:
    def __init__(self, path):
        self.path = path
        self._tokens = MarkdownIt().enable("table").parse(path.read_text())
        self._inline = [child for token in self._tokens for child in token.children or []]

    def __str__(self):
        return str(self.path.relative_to(ROOT))

    def blocks(self):
        kinds = ("fence", "code_block")
        return [Block(token.info, token.content) for token in self._tokens if token.type in kinds]

    def code_spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    def links(self):
        targets = (token.attrGet("href") or token.attrGet("src") for token in self._inline)
        return list(filter(None, targets))

    def first_column(self):
        """The text of each table row's first cell."""
        return [cell.content for cell in self._after("tr_open", 2)]

    def anchors(self):
        """As GitHub names the headings."""
        seen = Counter()
        for heading in self._after("heading_open", 1):
            text = "".join(child.content for child in heading.children)
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1

    def _after(self, kind, distance):
        pairs = zip(self._tokens, self._tokens[distance:], strict=False)
        return [later for token, later in pairs if token.type == kind]


README = Page(ROOT / "README.md")
MANUAL = [Page(path) for path in sorted(ROOT.glob("docs/*.md"))]
WRITTEN_PAGES = [README, *MANUAL, *map(Page, sorted(ROOT.glob("examples/**/*.md")))]
