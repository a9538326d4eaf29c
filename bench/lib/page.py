"""Copies the latest results into docs/performance.md, between each suite's pair of comments."""

import re
import shutil
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
REGION = re.compile(r"(<!-- results of (\w+) -->\n).*?(<!-- end of results -->)", re.DOTALL)


def update(results: Path) -> None:
    """A suite that has no results keeps what the page says."""

    def replace(region: re.Match[str]) -> str:
        tables = results / f"{region[2]}.md"
        print(f"{region[2]}: {'updated' if tables.exists() else 'no results'}")
        return f"{region[1]}\n{tables.read_text()}\n{region[3]}" if tables.exists() else region[0]

    PAGE.write_text(REGION.sub(replace, PAGE.read_text()))
    if (results / "engine.svg").exists():
        shutil.copyfile(results / "engine.svg", PAGE.with_suffix(".svg"))
