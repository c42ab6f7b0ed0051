"""Reads episim's SVG as a person does: values come from the ticks and their labels."""

import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np

from support import episim

SVG = "{http://www.w3.org/2000/svg}"
NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
# Coordinates have one decimal, and a line may pass a point at a small distance.
PIXELS = 0.4


def of_class(element, name):
    return [child for child in element.iter() if child.get("class") == name]


def texts(element, name):
    return [text.text or "" for text in of_class(element, name)]


def number(label):
    return float(label.replace(",", "").replace("−", "-"))


def subpaths(mark):
    """The corners of each piece of a mark's paths, in pixels."""
    data = "".join(path.get("d") for path in mark.findall(SVG + "path") if not path.get("class"))
    pieces = [re.findall(rf"(?:^|L)({NUMBER}) ({NUMBER})", piece) for piece in data.split("M")[1:]]
    return [np.array(piece, dtype=float) for piece in pieces]


class Scale:
    """Maps values to pixels by the first and the last tick."""

    def __init__(self, pixels, labels, read=number, log=False):
        self.warp = np.log if log else np.asarray
        self.values = np.array([read(label) for label in labels], dtype=float)
        self.start, self.first = pixels[0], self.warp(self.values[0])
        self.slope = (pixels[-1] - pixels[0]) / (self.warp(self.values[-1]) - self.first)
        np.testing.assert_allclose(self(self.values), pixels, atol=0.2)

    def __call__(self, values):
        return self.start + self.slope * (self.warp(np.asarray(values, float)) - self.first)

    def value(self, pixels):
        return self.first + (np.asarray(pixels) - self.start) / self.slope


class ColourBar:
    def __init__(self, element):
        paths = element.findall(SVG + "path")
        heights = [float(re.findall(NUMBER, path.get("d"))[1]) for path in paths]
        steps = {
            path.get("fill"): top
            for path, top in zip(paths, heights, strict=True)
            if path.get("fill")
        }
        self.scale = Scale(heights[-len(texts(element, "bar-tick")) :], texts(element, "bar-tick"))
        self.step = heights[1] - heights[0]
        self.tops = steps

    def check(self, colours, values):
        """Each colour is that of the bar beside its value."""
        drawn = [self.tops[colour] + self.step / 2 for colour in colours]
        np.testing.assert_allclose(drawn, self.scale(values), atol=1.2 * self.step)


class Panel:
    def __init__(self, element, section):
        self.element, self.section = element, section
        self.title = " ".join(texts(element, "panel-title"))
        self.note = " ".join(texts(element, "note"))
        self.x_labels, self.y_labels = texts(element, "x-tick"), texts(element, "y-tick")
        axes = of_class(element, "axes")[0].get("d")
        self.x_ticks = [float(x) for x in re.findall(rf"M({NUMBER}) {NUMBER}v", axes)]
        self.y_ticks = [float(y) for y in re.findall(rf"M{NUMBER} ({NUMBER})h", axes)]
        corners = [float(value) for value in re.findall(NUMBER, axes)[:6]]
        self.left, self.top, _, self.bottom, self.right, _ = corners

    def x(self, **options):
        return Scale(self.x_ticks, self.x_labels, **options)

    def y(self, **options):
        return Scale(self.y_ticks, self.y_labels, **options)

    def marks(self, role, name=None):
        found = of_class(self.element, role)
        return [mark for mark in found if name in (None, mark.findtext(SVG + "title"))]

    def bar(self):
        own = of_class(self.element, "colour-bar")
        return ColourBar((own or of_class(self.section, "colour-bar"))[0])

    def check_curve(self, corners, x, y, x_scale=None, y_scale=None):
        """The line passes through every point, and ends where they end."""
        x, y = (x_scale or self.x())(x), (y_scale or self.y())(y)
        np.testing.assert_allclose(corners[[0, -1], 0], x[[0, -1]], atol=PIXELS)
        beside = [np.interp(x + shift, *corners.T) for shift in (-0.2, 0, 0.2)]
        assert (np.min(beside, axis=0) - PIXELS <= y).all()
        assert (np.max(beside, axis=0) + PIXELS >= y).all()

    def check_line(self, mark, x, y, **scales):
        (corners,) = subpaths(mark)
        self.check_curve(corners, x, y, **scales)

    def check_band(self, mark, x, low, high):
        (corners,) = subpaths(mark)
        turn = corners[:, 0].argmax() + 1
        self.check_curve(corners[:turn], x, high)
        self.check_curve(corners[turn:][::-1], x, low)

    def check_dots(self, mark, x, y):
        drawn = np.concatenate(subpaths(mark))
        np.testing.assert_allclose(drawn, np.c_[self.x()(x), self.y()(y)], atol=PIXELS)

    def check_coloured_dots(self, mark, x, y, values):
        wanted = np.c_[self.x()(x), self.y()(y)]
        colours, matches = [], []
        for path in mark.findall(SVG + "path"):
            found = (
                [] if path.get("class") else re.findall(rf"M({NUMBER}) ({NUMBER})", path.get("d"))
            )
            for dot in np.array(found, dtype=float):
                distances = np.hypot(*(wanted - dot).T)
                assert distances.min() < PIXELS
                colours.append(path.get("stroke"))
                matches.append(distances.argmin())
        assert sorted(matches) == list(range(len(wanted)))
        self.bar().check(colours, np.asarray(values)[matches])

    def bars(self, name=None):
        """The left edges, right edges and heights of a histogram, in its own units."""
        (mark,) = self.marks("bars", name)
        corners = np.array(subpaths(mark))
        left, right = self.x().value(corners[:, 0, 0]), self.x().value(corners[:, 3, 0])
        return left, right, self.y().value(corners[:, 1, 1])

    def cells(self):
        """The colours of a map by row and column, and the pixels of their centres."""
        (mark,) = self.marks("cells")
        width, _, _, height, left, first = map(float, re.findall(NUMBER, mark.get("transform")))
        columns, rows = (self.right - self.left) / width, (self.top - self.bottom) / height
        colours = np.full((round(rows), round(columns)), "", dtype=object)
        for path in mark.findall(SVG + "path"):
            for run in re.findall(r"M(\d+) (\d+)h(\d+)", path.get("d")):
                column, row, length = map(int, run)
                colours[row, column : column + length] = path.get("stroke")
        x = left + width * (np.arange(colours.shape[1]) + 0.5)
        return colours, x, first + height * np.arange(colours.shape[0])

    def check_cells(self, values, x=None, y=None):
        colours, across, up = self.cells()
        assert colours.shape == values.shape
        self.bar().check(colours.ravel(), values.ravel())
        if x is not None:
            np.testing.assert_allclose(across, self.x()(x), atol=PIXELS)
        if y is not None:
            np.testing.assert_allclose(up, self.y()(y), atol=PIXELS)


class Picture:
    def __init__(self, source):
        self.size = len(source)
        self.root = ElementTree.fromstring(source)
        self.width, self.height = (float(self.root.get(side)) for side in ("width", "height"))
        self.panels = [
            Panel(panel, section)
            for section in of_class(self.root, "section")
            for panel in of_class(section, "panel")
        ]
        self.titles = [panel.title for panel in self.panels]
        self.legend = texts(self.root, "legend")
        self.footnote = " ".join(texts(self.root, "footnote"))
        for element in self.root.iter():
            for key in ("d", "x", "y", "transform", "stroke-width"):
                assert not re.search("nan|inf", element.get(key, "")), element.attrib
        for text in self.root.iter(SVG + "text"):
            assert 0 <= float(text.get("x")) <= self.width
            assert 0 < float(text.get("y")) <= self.height
        for panel in self.panels:
            assert 0 < panel.left < panel.right < self.width
            assert 0 < panel.top < panel.bottom < self.height

    def __getitem__(self, title):
        return self.panels[self.titles.index(title)]


def plot(path, *arguments):
    episim("plot", path, *arguments, "-o", "picture.svg")
    return Picture(Path("picture.svg").read_bytes())
