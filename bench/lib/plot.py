"""The times of pfw and its peers, as horizontal bars on a logarithmic scale."""

import math
from html import escape

from bench.lib.results import Figure, human

COLOURS = {"pfw": "#1769aa", "DuckDB": "#e0a030", "ClickHouse": "#5a9a60"}
LEFT, WIDTH, RIGHT, TOP, BAR, GAP = 290, 430, 180, 28, 14, 9


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def svg(figures: list[Figure]) -> str:
    groups = {figure.name: {"pfw": figure.value, **figure.peers} for figure in figures}
    times = [time for group in groups.values() for time in group.values()]
    low, high = math.floor(math.log10(min(times) / 1.5)), math.ceil(math.log10(max(times)))
    height = TOP + len(times) * BAR + len(groups) * GAP

    def place(time: float) -> float:
        return LEFT + WIDTH * (math.log10(time) - low) / (high - low)

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{place(tick):.1f} {TOP - 6}V{height}" stroke="#ddd"/>')
        parts.append(text(place(tick), TOP - 11, "middle", human(tick, "s")))

    y = TOP
    for name, group in groups.items():
        parts.append(text(LEFT - 8, y + 11, "end", name))
        for who, time in group.items():
            size = f'width="{place(time) - LEFT:.1f}" height="{BAR - 2}"'
            parts.append(f'<rect x="{LEFT}" y="{y}" {size} fill="{COLOURS[who]}"/>')
            parts.append(text(place(time) + 5, y + 10, "start", f"{who} {human(time, 's')}"))
            y += BAR
        y += GAP

    frame = f'viewBox="0 0 {LEFT + WIDTH + RIGHT} {height}" font-family="sans-serif" font-size="11"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
