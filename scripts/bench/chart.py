"""Draws episim's speed beside its peers' as SVG, from the table that the benchmarks keep."""

import argparse
import csv
import itertools
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

WIDTH, LINE, MARGIN = 720, 20, 16
BARS_LEFT, LONGEST_BAR = 110, 360
OURS, THEIRS, INK, FAINT = "#0072b2", "#a6a6a6", "#222", "#666"


class Figure(NamedTuple):
    """A row of the table. `speed` is a number, or else says why there is none."""

    device: str
    workload: str
    unit: str
    simulator: str
    speed: str

    @property
    def panel(self) -> tuple[str, str, str]:
        return self.device, self.workload, self.unit

    @property
    def number(self) -> float:
        return float(self.speed) if self.speed[:1].isdigit() else 0


def read_table(path: Path) -> list[Figure]:
    with path.open(encoding="utf-8", newline="") as file:
        return [Figure(**row) for row in csv.DictReader(file)]


def update_table(path: Path, figures: list[Figure]) -> None:
    """Replaces the panels that `figures` has, and keeps the others."""
    fresh = {figure.panel for figure in figures}
    kept = [old for old in read_table(path) if old.panel not in fresh] if path.exists() else []
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Figure._fields, *kept, *figures])


def in_words(number: float) -> str:
    """To two digits, which is all that a timing is good for."""
    number = float(f"{number:.2g}")
    for size, word in [(1e9, " billion"), (1e6, " million"), (1, "")]:
        if number >= size:
            return f"{number / size:,g}{word}"
    return f"{number:g}"


def text(x: float, line: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{MARGIN + line * LINE + 14:.0f}" {style}>{escape(words)}</text>'


def remark(figure: Figure, ours: float) -> str:
    if not figure.number:
        return figure.speed
    if figure.simulator == "episim" or not ours:
        return in_words(figure.number)
    ratio = ours / figure.number
    verdict = "slower" if ratio >= 1 else "faster"
    return f"{in_words(figure.number)} ({in_words(max(ratio, 1 / ratio))} times {verdict})"


def draw_panel(figures: list[Figure], first_line: float) -> Iterator[str]:
    """Each has its own scale, from 0."""
    device, workload, unit = figures[0].panel
    yield text(MARGIN, first_line, workload, 'font-weight="bold"')
    yield text(WIDTH - MARGIN, first_line, f"{unit}, {device}", f'text-anchor="end" fill="{FAINT}"')
    ours = next((figure.number for figure in figures if figure.simulator == "episim"), 0)
    fastest = max(figure.number for figure in figures) or 1
    for row, figure in enumerate(sorted(figures, key=lambda each: -each.number), start=1):
        line = first_line + row
        length = LONGEST_BAR * figure.number / fastest
        colour = OURS if figure.simulator == "episim" else THEIRS
        yield text(BARS_LEFT - 8, line, figure.simulator, 'text-anchor="end"')
        if figure.number:
            yield (
                f'<rect x="{BARS_LEFT}" y="{MARGIN + line * LINE + 2:.0f}" '
                f'width="{max(length, 1):.1f}" height="{LINE - 4}" fill="{colour}"/>'
            )
        yield text(BARS_LEFT + length + 6, line, remark(figure, ours))


def draw(figures: list[Figure]) -> str:
    parts: list[str] = []
    lines = 0.0
    for _, group in itertools.groupby(figures, key=lambda figure: figure.panel):
        panel = list(group)
        parts += draw_panel(panel, lines)
        lines += len(panel) + 1.5
    height = round(2 * MARGIN + (lines - 0.5) * LINE)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">',
            "<title>The speed of episim and of other simulators; longer is faster</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def write_chart(table: Path) -> Path:
    chart = table.with_suffix(".svg")
    chart.write_text(draw(read_table(table)), encoding="utf-8")
    return chart


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python3 -m scripts.bench.chart", description=__doc__)
    parser.add_argument("table", type=Path, help="such as speed.csv, which gives speed.svg")
    print(f"Wrote {write_chart(parser.parse_args().table)}")
