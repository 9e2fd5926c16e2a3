"""The charts and tables of what the model relies on."""

from collections.abc import Sequence

from widedeep.evaluation.importance import Importances
from widedeep.evaluation.wide_weights import WideWeight
from widedeep.preprocessing.layout import TableHealth
from widedeep.report.figures import Figure, Point, axis, dots, listing, upright_rule
from widedeep.report.table import Column, Table
from widedeep.report.wording import figure, interval


def importance_chart(importances: Importances) -> Figure:
    points = []
    for found in importances.features:
        lost = f"AUC lost: {figure(found.auc_drop)} ({interval(found.auc_drop_low, found.auc_drop_high)})"
        points.append(Point(found.auc_drop, found.auc_drop_low, found.auc_drop_high, [found.feature, lost]))
    x = axis("AUC lost", rangemode="tozero", exponentformat="none")
    names = [found.feature for found in importances.features]
    return listing(names, [dots("importance", points)], x, shapes=[upright_rule(0)])


def weight_table(weights: Sequence[WideWeight]) -> Table:
    columns = [
        Column("Key", lambda entry: entry.key),
        Column("Class", lambda entry: entry.label),
        Column("Weight", lambda entry: entry.weight, "+.3f"),
        Column("Count", lambda entry: entry.count, ","),
    ]
    return Table.of(weights, columns)


def health_table(tables: Sequence[TableHealth]) -> Table:
    columns = [
        Column("Table", lambda table: table.name),
        Column("Collision rate", lambda table: table.collision_rate, ".1%"),
        Column("Distinct keys", lambda table: table.distinct, ","),
        Column("Rows", lambda table: table.size, ","),
        Column("Unknown", lambda table: table.unknown_share, ".1%"),
        Column("A part missing", lambda table: table.empty_share, ".1%"),
    ]
    lossy = [table for table in tables if table.kind in ("token", "cross")]
    return Table.of(
        sorted(lossy, key=lambda table: (table.collision_rate is None, -(table.collision_rate or 0))), columns
    )
