"""The statistics of the data, and how far it has drifted."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from pydantic import BaseModel

from widedeep.data.statistics.drift import Drift, Shift
from widedeep.data.statistics.figures import Statistics
from widedeep.report.figures import AMBER, BLUE, Figure, Point, axis, dots, listing
from widedeep.report.table import Cell, Column, Table
from widedeep.report.wording import figure, shortened

MAX_CHARTED, COMMON_TOKENS = 10, 3
_NUMBERS = ("mean", "min", "median", "max")
_LAST_SECOND = (datetime.max - datetime(1970, 1, 1)).total_seconds()


class ColumnFacts(BaseModel):
    """The little of a column's statistics that the page shows, of the train split."""

    name: str
    kind: str
    missing_share: float
    distinct: int | None = None
    common: dict[str, float] = {}
    """The most frequent tokens, with their shares."""
    numbers: dict[str, float] = {}


def column_facts(statistics: Statistics) -> list[ColumnFacts]:
    found = []
    for name, column in statistics.splits["train"].items():
        facts = ColumnFacts(name=name, kind=column.kind, missing_share=column.missing_share)
        if words := column.words:
            facts.distinct = words.distinct
            facts.common = {token: count / words.count for token, count in islice(words.top.items(), COMMON_TOKENS)}
        if column.numbers:
            facts.numbers = column.numbers.model_dump(include=set(_NUMBERS))
        found.append(facts)
    return found


def column_table(columns: Sequence[ColumnFacts]) -> Table:
    def common(column: ColumnFacts) -> str | None:
        return ", ".join(f"{shortened(token, 24)} {share:.1%}" for token, share in column.common.items()) or None

    described = [
        Column("Column", lambda it: it.name),
        Column("Kind", lambda it: it.kind),
        Column("Missing", lambda it: it.missing_share, ".1%"),
        *(Column(key.title(), partial(_number, key), "") for key in _NUMBERS),
        Column("Distinct", lambda it: it.distinct, ","),
        Column("Most frequent", common),
    ]
    return Table.of(columns, described)


def _number(key: str, column: ColumnFacts) -> Cell | None:
    if (value := column.numbers.get(key)) is None:
        return None
    if column.kind == "time" and 0 <= value < _LAST_SECOND:
        return Cell(f"{datetime(1970, 1, 1) + timedelta(seconds=value):%Y-%m-%d %H:%M}", value)
    return Cell(figure(value, ",.0f" if 1e3 <= abs(value) < 1e12 else ".4g"), value)


class DriftView:
    """Each column's shifts: flagged columns first, and then those that moved most."""

    def __init__(self, drift: Drift) -> None:
        sides = {f"since version {drift.served_version}": drift.drift, "eval against train": drift.skew}
        self._sides = {title: {shift.column: shift for shift in shifts} for title, shifts in sides.items() if shifts}
        self._columns = sorted(dict.fromkeys(shift.column for shift in drift.drift + drift.skew), key=self._calmness)
        self.flagged = sum(map(self._is_flagged, self._columns))

    def chart(self) -> Figure:
        names, traces = self._columns[:MAX_CHARTED], []
        for number, (title, shifts) in enumerate(self._sides.items()):
            colour = BLUE if number == 0 else AMBER
            points = [_point(shifts.get(name), title, colour) for name in names]
            traces.append(dots(title, points, 0.28 * (number - (len(self._sides) - 1) / 2)))
        # A fixed least range, so that noise does not fill the chart and look like drift.
        largest = max((shift.distance or 0 for name in names for shift in self._shifts(name)), default=0)
        reach = max(0.3, 1.05 * largest)
        return listing(names, traces, axis("distance", range=[-0.02 * reach, reach]), showlegend=True)

    def table(self) -> Table:
        columns = [Column("Column", str)]
        for title, shifts in self._sides.items():
            distances = {name: shift.distance for name, shift in shifts.items()}
            columns.append(Column(title.capitalize(), distances.get, ".3f"))
        columns.append(
            Column("Finding", lambda name: " ".join(it.warning or "" for it in self._shifts(name)).strip() or None)
        )
        return Table.of(self._columns, columns, self._is_flagged)

    def _shifts(self, name: str) -> list[Shift]:
        return [shifts[name] for shifts in self._sides.values() if name in shifts]

    def _is_flagged(self, name: str) -> bool:
        return any(shift.fault for shift in self._shifts(name))

    def _calmness(self, name: str) -> tuple[bool, float]:
        return not self._is_flagged(name), -max(shift.distance or 0 for shift in self._shifts(name))


def _point(shift: Shift | None, title: str, colour: str) -> Point:
    if shift is None:
        return Point(None)
    hover = [shift.column, f"{title}: {figure(shift.distance, '.3f')}", f"flagged above {shift.threshold:.3f}"]
    return Point(shift.distance, hover=hover, colour=colour)
