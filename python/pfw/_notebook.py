"""Answers as HTML for a notebook. Whatever a trace holds stays text."""

import base64
import html
from collections.abc import Iterable, Sequence

from pfw._errors import shown

SHOWN_ROWS = 50
CUT = f"These are the first {SHOWN_ROWS} rows."


def table(rows: str, remark: str = "", svg: str = "") -> str:
    """The rows are markup already. As an image, a picture cannot restyle the notebook."""
    data = base64.b64encode(svg.encode()).decode()
    picture = f'<img alt="The rows over time" src="data:image/svg+xml;base64,{data}">'
    body = f"<table>\n{rows}</table>" + (f"<p>{html.escape(remark)}</p>" if remark else "")
    if svg:
        body = f"{picture}<details><summary>Rows</summary>{body}</details>"
    # Without these classes, MathJax would read the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{body}</div>'


def frame(page: str) -> str:
    """A whole page, kept apart from the notebook's styles and scripts."""
    style = "width: 100%; height: 640px; border: 0; resize: vertical"
    return f'<iframe title="Report" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def texts_of(values: Iterable[object]) -> list[str]:
    texts = ("" if value is None else str(value) for value in values)
    return [shown(text.encode()).replace("\n", "\\n") for text in texts]


def values_as_html(names: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def line(tag: str, values: Iterable[object]) -> str:
        cells = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts_of(values))
        return f"<tr>{cells}</tr>\n"

    body = "".join(line("td", row) for row in rows[:SHOWN_ROWS])
    return table(f"<thead>{line('th', names)}</thead>{body}", CUT if len(rows) > SHOWN_ROWS else "")


def values_as_text(names: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    columns = []
    for values in zip(names, *rows[:SHOWN_ROWS]):
        texts = texts_of(values)
        pad = str.ljust if any(isinstance(value, str) for value in values[1:]) else str.rjust
        columns.append([pad(text, max(map(len, texts))) for text in texts])
    lines = ["  ".join(line).rstrip() for line in zip(*columns)]
    return "\n".join([*lines, CUT] if len(rows) > SHOWN_ROWS else lines)
