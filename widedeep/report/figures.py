"""Plotly figures as plain JSON. Plotly's Python classes would spend longer on checks than the whole report may take."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from widedeep.report.wording import shortened

BLUE, GREY, RED, GREEN, AMBER = "#2563a8", "#97a1ae", "#c2412f", "#1b7a55", "#d08c1a"
INK, FAINT, RULE = "#1f2933", "#5f6b7a", "#e9ecf0"
PALETTE = [BLUE, AMBER, GREEN, RED, "#7b57b2", "#1f9bb0", "#b0578d", "#6b7a2a"]
MAX_LABEL = 40
ROW_HEIGHT, NARROW_ROW_HEIGHT, FRAME_HEIGHT = 28, 48, 90

Figure = dict[str, Any]
"""Plotly's `data` and `layout`, and `narrow`: the keys of the layout that differ on a phone."""
Trace = dict[str, Any]


@dataclass(frozen=True)
class Point:
    value: float | None
    low: float | None = None
    high: float | None = None
    hover: Sequence[str] = ()
    colour: str = BLUE


def plain(text: str, limit: int = 80) -> str:
    """Plotly reads tags such as links in its labels, and decodes entities."""
    return html.escape(shortened(text, limit), quote=False)


def axis(title: str, **options: Any) -> dict[str, Any]:
    text = {"text": title, "standoff": 8, "font": {"size": 12}}
    gap = {"ticks": "outside", "ticklen": 5, "tickcolor": "#fff"}  # Blank ticks keep the labels off the plot.
    return {"title": text, "gridcolor": RULE, "zeroline": False, "automargin": True, "fixedrange": True} | gap | options


def rule(x0: float, y0: float, x1: float, y1: float, **options: Any) -> dict[str, Any]:
    """A dotted line of reference."""
    style = {"color": GREY, "width": 1, "dash": "dot"}
    return {"type": "line", "x0": x0, "y0": y0, "x1": x1, "y1": y1, "line": style, "layer": "below"} | options


def upright_rule(x: float) -> dict[str, Any]:
    return rule(x, 0, x, 1, yref="paper")


def line(name: str, x: Sequence[float], y: Sequence[float | None], colour: str, **style: Any) -> Trace:
    """`style` is Plotly's for a line, and `marked` for a dot at each point."""
    mode = "lines+markers" if style.pop("marked", False) else "lines"
    return {"name": plain(name, MAX_LABEL), "x": x, "y": y, "mode": mode, "line": {"color": colour, "width": 2} | style}


def plane(traces: list[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    return {"data": traces, "layout": _layout(300, xaxis=x, yaxis=y, **layout), "narrow": {"height": 270}}


def dots(name: str, points: Sequence[Point], shift: float = 0) -> Trace:
    """A dot with its interval on each row of a `listing`."""
    known = [(row, point, point.value) for row, point in enumerate(points) if point.value is not None]
    colours = [point.colour for _, point, _ in known]
    return {
        "name": name,
        "mode": "markers",
        "x": [value for _, _, value in known],
        "y": [row + shift for row, _, _ in known],
        "marker": {"size": 8, "color": colours[0] if len(set(colours)) == 1 else colours},
        "error_x": {
            "array": [0 if point.high is None else point.high - value for _, point, value in known],
            "arrayminus": [0 if point.low is None else value - point.low for _, point, value in known],
            "color": colours[0] if len(set(colours)) == 1 else GREY,
            "thickness": 1.5,
            "width": 0,
        },
        **_hovers([point for _, point, _ in known]),
    }


def bars(points: Sequence[Point]) -> Trace:
    """A bar on each row of a `listing`."""
    return {
        "type": "bar",
        "orientation": "h",
        "width": 0.36,
        "x": [point.value for point in points],
        "y": list(range(len(points))),
        "marker": {"color": [point.colour for point in points]},
        **_hovers(points),
    }


def listing(labels: Sequence[str], traces: list[Trace], x: dict[str, Any], **layout: Any) -> Figure:
    """A row per label. Rows are numbered, so that labels that read alike, or like numbers or dates, stay apart."""
    rows = range(len(labels))
    names = [plain(label, MAX_LABEL) for label in labels]
    y = axis("", tickvals=list(rows), ticktext=names, range=[len(labels) - 0.5, -0.8], tickfont={"color": INK})
    # A phone has no room beside the rows, so each label goes above its own.
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 9, "showarrow": False}
    narrow = {
        "height": FRAME_HEIGHT + NARROW_ROW_HEIGHT * len(labels),
        "yaxis": y | {"showticklabels": False, "ticks": ""},
        "annotations": [above | {"y": row, "text": names[row], "font": {"color": INK}} for row in rows],
    }
    wide = _layout(FRAME_HEIGHT + ROW_HEIGHT * len(labels), xaxis=x, yaxis=y, **{"showlegend": False} | layout)
    return {"data": traces, "layout": wide, "narrow": narrow}


def _hovers(points: Sequence[Point]) -> Trace:
    return {"hoverinfo": "text", "hovertext": ["<br>".join(map(plain, point.hover)) for point in points]}


def _layout(height: int, **options: Any) -> dict[str, Any]:
    return {
        "height": height,
        "margin": {"l": 4, "r": 12, "t": 30, "b": 44},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": FAINT},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#fff", "font": {"color": INK}, "namelength": -1},
        "dragmode": False,
    } | options
