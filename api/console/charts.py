"""Charts over time, drawn as SVG by leather. The stylesheet colours them, by class."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from math import ceil, floor, inf, log10
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

from ...schemas.durations import DAY, HOUR, MINUTE

COLOURS = 6
WIDE, SMALL = (560, 200), (360, 150)

leather.theme.margin = 0.025
leather.theme.tick_font_char_width = 7

_LABEL_WIDTH = 28
_TIME_STEPS = (
    *(n * unit for unit in (1, MINUTE) for n in (1, 5, 15, 30)),
    *(n * HOUR for n in (1, 3, 6, 12)),
)


class Point(NamedTuple):
    time: datetime
    value: float
    interval: tuple[float, float] | None = None
    # Where a click on it leads, and what it then tells a pointer.
    link: str | None = None
    note: str = ""


class Mark(NamedTuple):
    """A moment at which something happened."""

    time: datetime
    label: str
    note: str


def chart(
    lines: Mapping[int, Sequence[Point]],
    label: str,
    show: Callable[[float], str],
    size: tuple[int, int] = SMALL,
    marks: Sequence[Mark] = (),
) -> Markup | None:
    """One line for each variant's number, over a band where it has intervals. Zero is in view."""
    points = [point for line in lines.values() for point in line]
    if len({point.time for point in points}) < 2:
        return None
    times = [point.time.timestamp() for point in points]
    marks = [each for each in marks if each.time.timestamp() >= min(times)]
    times += [each.time.timestamp() for each in marks]
    values = [0.0, *(end for point in points for end in point.interval or [point.value])]
    drawing = leather.Chart()
    drawing.set_x_scale(_time_scale(min(times), max(times)))
    drawing.set_y_scale(_value_scale(min(values), max(values), show))
    for number, line in lines.items():
        if line:
            rows = [(point.time.timestamp(), point.value, point) for point in line]
            drawing.add_series(leather.Series(rows), _Trace(number, marks))
    role = "group" if any(point.link for point in points) else "img"
    box = {"viewBox": f"0 0 {size[0]} {size[1]}", "role": role, "aria-label": label}
    svg = Element("svg", box | {"class": "chart wide" if size == WIDE else "chart"})
    svg.append(drawing.to_svg_group(*size))
    return Markup(tostring(svg, encoding="unicode"))


class _Scale(leather.Scale):
    """Unlike leather's own, it is not widened to a round number, and it takes tiny amounts."""

    def __init__(self, low: float, high: float, step: float, show: Callable[[float], str]) -> None:
        self._low, self._high, self._step, self._show = low, high, step, show

    def contains(self, v: float) -> bool:
        return True

    def project(self, value: float, range_min: float, range_max: float) -> float:
        share = (value - self._low) / (self._high - self._low)
        return round(range_min + share * (range_max - range_min), 1)

    def ticks(self) -> list[float]:
        first, last = ceil(self._low / self._step - 1e-9), floor(self._high / self._step + 1e-9)
        return [n * self._step for n in range(first, last + 1)]

    def format_tick(self, value: float, i: int, count: int) -> str:
        return self._show(value)


def _time_scale(first: float, last: float) -> _Scale:
    least = (last - first) / 5
    step = next((each for each in _TIME_STEPS if each >= least), ceil(least / DAY) * DAY)

    def show(seconds: float) -> str:
        form = "%d %b" if seconds % DAY == 0 else "%H:%M" if step >= MINUTE else "%H:%M:%S"
        return datetime.fromtimestamp(seconds, UTC).strftime(form)

    return _Scale(first, last, step, show)


def _value_scale(low: float, high: float, show: Callable[[float], str]) -> _Scale:
    high = high if high - low > 1e-12 else 0.01
    least = (high - low) / 5
    step = next(s for n in (1, 2, 5, 10) if (s := n * 10 ** floor(log10(least))) >= least)
    return _Scale(floor(low / step) * step, ceil(high / step) * step, step, show)


class _Trace(leather.Line):
    """A line with a band under it and a dot at its end. The page draws the legend."""

    def __init__(self, number: int, marks: Sequence[Mark]) -> None:
        super().__init__("currentColor")
        self._class, self._marks = f"trace v{number % COLOURS}", marks

    def legend_to_svg(self, series: Any, palette: Any) -> list[Any]:
        return []

    def to_svg(
        self, width: float, height: float, x_scale: Any, y_scale: Any, series: Any, palette: Any
    ) -> Element:
        def place(x: float, y: float) -> tuple[str, str]:
            return str(x_scale.project(x, 0, width)), str(y_scale.project(y, height, 0))

        group = super().to_svg(width, height, x_scale, y_scale, series, palette)
        group.set("class", self._class)
        rows = [each.row for each in series.data()]
        bands = [(x, point.interval) for x, _, point in rows if point.interval]
        lows, highs = ([place(x, ends[side]) for x, ends in bands] for side in (0, 1))
        if lows:
            outline = " ".join(map(",".join, highs + lows[::-1]))
            group.insert(0, Element("polygon", points=outline))
        x, y = place(*rows[-1][:2])
        SubElement(group, "circle", cx=x, cy=y, r="3")
        _add_marks(group, [(place(m.time.timestamp(), 0)[0], m) for m in self._marks], height)
        _add_links(group, [(*place(x, y), point) for x, y, point in rows if point.link], height)
        return group


def _add_marks(group: Element, marks: Sequence[tuple[str, Mark]], height: float) -> None:
    """Those that are close together share a label."""
    label, first, room_from = Element("text"), "", -inf
    for x, mark in marks:
        drawn = SubElement(group, "g", {"class": "mark"})
        SubElement(drawn, "title").text = mark.note
        SubElement(drawn, "line", x1=x, x2=x, y1="0", y2=str(height))
        if float(x) < room_from:
            label.text = f"{first}\N{EN DASH}{mark.label}"
        else:
            label, room_from = SubElement(drawn, "text", x=x, y="-2"), float(x) + _LABEL_WIDTH
            label.text = first = mark.label


def _add_links(group: Element, points: Sequence[tuple[str, str, Point]], height: float) -> None:
    """Each takes the strip that is nearer to it than to another."""
    places = [float(x) for x, _, _ in points]
    edges = [(a + b) / 2 for a, b in pairwise([*places[:1], *places, *places[-1:]])]
    for (x, y, point), (left, right) in zip(points, pairwise(edges), strict=True):
        # Hundreds of stops would trap a keyboard. The caption leads to the same runs.
        link = SubElement(group, "a", href=point.link or "", tabindex="-1")
        SubElement(link, "title").text = point.note
        SubElement(link, "rect", x=f"{left:.1f}", width=f"{right - left:.1f}", height=str(height))
        SubElement(link, "circle", cx=x, cy=y, r="3")
