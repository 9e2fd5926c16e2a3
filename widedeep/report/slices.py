"""The charts and the table of user groups."""

import math
from collections.abc import Callable, Sequence

from widedeep.evaluation.summary import Comparison, Metrics, SliceMetrics, Summary, slice_name
from widedeep.report.figures import BLUE, GREY, RED, Figure, Point, axis, dots, listing, upright_rule
from widedeep.report.table import Cell, Column, Table
from widedeep.report.wording import figure, interval

MAX_CHARTED = 20
_UNCOMPARED = Comparison(rows=0)


class Slices:
    """A summary's slices: those that the gate objected to, then the worst change, or else the lowest AUC, first."""

    def __init__(self, summary: Summary) -> None:
        self._failed = {slice_name(check.slice) for check in summary.checks if check.passed is False and check.slice}
        self.compared = _comparison(summary.metrics).difference is not None
        self._overall, self.ordered = summary.metrics, sorted(summary.slices, key=self._badness)
        self.charted = [part for part in self.ordered if part.auc is not None][:MAX_CHARTED]
        self.unjudged = sum(part.detectable_drop is None for part in self.ordered)

    def auc_chart(self) -> Figure:
        parts = [self._overall, *self.charted]
        ours = [self._point(part, "Candidate", part.auc, part.auc_low, part.auc_high, BLUE) for part in parts]
        if not self.compared:
            return listing(list(map(_name, parts)), [dots("candidate", ours)], axis("AUC"))
        served = [
            self._point(part, "Served", it.baseline_auc, it.baseline_auc_low, it.baseline_auc_high, GREY)
            for part, it in zip(parts, map(_comparison, parts), strict=True)
        ]
        traces = [dots("candidate", ours, -0.14), dots("served", served, 0.14)]
        return listing(list(map(_name, parts)), traces, axis("AUC"), showlegend=True)

    def change_chart(self) -> Figure:
        parts = [self._overall, *self.charted]
        changes = [
            self._point(part, "Change", it.difference, it.difference_low, it.difference_high, self._colour(part))
            for part, it in zip(parts, map(_comparison, parts), strict=True)
        ]
        x = axis("candidate's AUC minus the served version's", rangemode="tozero", exponentformat="none")
        return listing(list(map(_name, parts)), [dots("change", changes)], x, shapes=[upright_rule(0)])

    def table(self) -> Table:
        def compared(read: Callable[[Comparison], object]) -> Callable[[Metrics], object]:
            return lambda part: read(_comparison(part))

        columns = [
            Column("Slice", _name),
            Column("Rows", lambda part: part.rows, ","),
            Column("AUC", lambda part: part.auc, ".4f"),
            Column("95% interval", lambda part: _span(part.auc_low, part.auc_high, ".3f"), ""),
            Column("Served", compared(lambda it: it.baseline_auc), ".4f"),
            Column("Change", compared(lambda it: it.difference), "+.4f"),
            Column("95% interval", compared(lambda it: _span(it.difference_low, it.difference_high, "+.3f")), ""),
            Column("Detectable drop", _detectable_drop, ""),
            Column("Positives", lambda part: part.positives, ","),
            Column("PR-AUC", lambda part: part.pr_auc, ".4f"),
            Column("GAUC", lambda part: part.gauc, ".4f"),
            Column("Log loss", lambda part: part.log_loss, ".4f"),
            Column("Calibration", lambda part: part.calibration, ".3f"),
        ]
        return Table.of([self._overall, *self.ordered], columns, self._objected_to)

    def _objected_to(self, part: Metrics) -> bool:
        return _comparison(part).worse or _name(part) in self._failed

    def _colour(self, part: Metrics) -> str:
        return RED if _comparison(part).worse else BLUE

    def _badness(self, part: SliceMetrics) -> tuple[bool, bool, float]:
        measure = _comparison(part).difference if self.compared else part.auc
        # A slice of a handful of rows swings widely, and would crowd out those that matter.
        return not self._objected_to(part), part.detectable_drop is None, math.inf if measure is None else measure

    @staticmethod
    def _point(
        part: Metrics, what: str, value: float | None, low: float | None, high: float | None, colour: str
    ) -> Point:
        hover = [_name(part), f"{what}: {figure(value)} ({interval(low, high)})", f"{part.rows:,} rows"]
        return Point(value, low, high, hover, colour)


def class_table(metrics: Metrics) -> Table:
    columns: Sequence[Column] = [
        Column("Class", lambda item: item[0]),
        Column("Rows", lambda item: item[1].positives, ","),
        Column("AUC", lambda item: item[1].auc, ".4f"),
        Column("95% interval", lambda item: _span(item[1].auc_low, item[1].auc_high, ".3f"), ""),
        Column("PR-AUC", lambda item: item[1].pr_auc, ".4f"),
        Column("Calibration", lambda item: item[1].calibration, ".3f"),
    ]
    return Table.of((metrics.classes or {}).items(), columns)


def _name(part: Metrics) -> str:
    return slice_name(part.slice if isinstance(part, SliceMetrics) else {})


def _comparison(part: Metrics) -> Comparison:
    return part.comparison or _UNCOMPARED


def _span(low: float | None, high: float | None, style: str) -> Cell | None:
    return None if low is None else Cell(interval(low, high, style), low)


def _detectable_drop(part: Metrics) -> Cell:
    # No drop of AUC is larger than 1, so a slice that can show none sorts as the least safe.
    drop = part.detectable_drop
    return Cell("too few rows", 1) if drop is None else Cell(figure(drop, ".3f"), drop)
