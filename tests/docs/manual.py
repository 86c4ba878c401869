"""The blocks of code in the README and the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Block:
    page: str
    line: int
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(language):
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(f"```{language}\n(.*?)```", text, re.DOTALL):
            yield Block(page.name, text.count("\n", 0, block.start(1)) + 1, block[1])
