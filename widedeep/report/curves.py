"""The charts of how scores rank and what they mean."""

from collections.abc import Sequence
from itertools import cycle

from widedeep.evaluation.summary import Curves
from widedeep.report.figures import BLUE, GREY, PALETTE, Figure, Trace, axis, line, plane, rule

MAX_CLASSES = len(PALETTE)


class CurveCharts:
    """The candidate in colour and the served version dotted. With several classes, a colour for each of the first."""

    def __init__(self, curves: Sequence[Curves]) -> None:
        labels = list(dict.fromkeys(curve.label for curve in curves))
        self.left_out = max(0, len(labels) - MAX_CLASSES)
        self._colours = dict(zip(labels[:MAX_CLASSES], cycle(PALETTE)))
        self._curves = [curve for curve in curves if curve.label in self._colours]

    def roc(self) -> Figure:
        x, y = _share("negatives taken for positives"), _share("positives found")
        return plane(self._lines("false_positive_rate", "recall"), x, y, shapes=[rule(0, 0, 1, 1)], showlegend=True)

    def precision_recall(self) -> Figure:
        y = axis("precision", rangemode="tozero", tickformat="~%", hoverformat=".2%")
        return plane(self._lines("recall", "precision"), _share("positives found (recall)"), y, showlegend=True)

    def calibration(self) -> Figure:
        top = max(max(curve.mean_score + curve.positive_rate) for curve in self._curves)
        x, y = axis("mean score", hoverformat=".4f"), axis("rate of positives", hoverformat=".4f")
        traces = self._lines("mean_score", "positive_rate", marked=True)
        return plane(traces, x, y, shapes=[rule(0, 0, top, top)], showlegend=True)

    def scores(self) -> Figure:
        traces = []
        for curve in (curve for curve in self._curves if curve.model == "candidate"):
            if curve.label is None:
                traces += [_steps("positives", curve, curve.positive_shares, BLUE, filled=True)]
                traces += [_steps("negatives", curve, curve.negative_shares, GREY, filled=True)]
            else:
                colour = self._colours[curve.label]
                traces += [_steps(curve.label, curve, curve.positive_shares, colour)]
                traces += [_steps(f"not {curve.label}", curve, curve.negative_shares, colour, dash="dot")]
        y = axis("share of rows", rangemode="tozero", tickformat="~%", hoverformat=".1%")
        return plane(traces, axis("score", hoverformat=".4f"), y)

    def _lines(self, x: str, y: str, marked: bool = False) -> list[Trace]:
        traces = []
        for curve in self._curves:
            served = curve.model == "served"
            colour = GREY if served and curve.label is None else self._colours[curve.label]
            name = curve.model if curve.label is None else curve.label + ", served" * served
            dash = "dot" if served else "solid"
            traces.append(line(name, getattr(curve, x), getattr(curve, y), colour, dash=dash, marked=marked))
        return traces


def _share(title: str) -> dict[str, object]:
    return axis(title, range=[0, 1.04], tickformat="~%", hoverformat=".1%")


def _steps(
    name: str, curve: Curves, shares: list[float], colour: str, filled: bool = False, dash: str = "solid"
) -> Trace:
    trace = line(name, curve.score_edges, [*shares, shares[-1]], colour, shape="hv", dash=dash)
    return trace | ({"fill": "tozeroy", "fillcolor": f"{colour}33"} if filled else {})
