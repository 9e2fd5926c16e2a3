"""The charts of how training went."""

from typing import Any

from widedeep.model.history import History
from widedeep.report.figures import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    Figure,
    Point,
    Trace,
    axis,
    bars,
    line,
    listing,
    plane,
    upright_rule,
)
from widedeep.report.wording import figure

_TOWER_COLOURS = {"wide": AMBER, "deep": GREEN}


def learning_chart(history: History, measure: str, title: str) -> Figure:
    """`measure` is `loss` or `auc`."""
    traces = [
        _by_epoch(name, [getattr(epoch, f"{rows}_{measure}") for epoch in history.epochs], colour)
        for name, rows, colour in (("trained on", "train", GREY), ("held out", "held_out", BLUE))
    ]
    return _over_epochs(history, traces, axis(title, hoverformat=".4f"))


def tower_chart(history: History) -> Figure:
    spread = "spread of its logits"
    towers = {name: colour for name, colour in _TOWER_COLOURS.items() if name in history.best.towers}
    if len(history.epochs) == 1:
        spreads = history.best.towers
        points = [Point(spreads[name], hover=[name, figure(spreads[name])], colour=towers[name]) for name in towers]
        return listing([f"{name} tower" for name in towers], [bars(points)], axis(spread))
    traces = [_by_epoch(name, [epoch.towers[name] for epoch in history.epochs], towers[name]) for name in towers]
    return _over_epochs(history, traces, axis(spread, rangemode="tozero", hoverformat=".3f"))


def _by_epoch(name: str, values: list[float | None], colour: str) -> Trace:
    return line(name, list(range(1, len(values) + 1)), values, colour, marked=True)


def _over_epochs(history: History, traces: list[Trace], y: dict[str, Any]) -> Figure:
    count = len(history.epochs)
    x = axis("epoch", dtick=1 + count // 12, range=[0.6, count + 0.4])
    return plane(traces, x, y, shapes=[upright_rule(history.best_epoch)], showlegend=True)
