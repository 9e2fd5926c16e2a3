"""The table of pushed versions."""

from collections.abc import Sequence

from widedeep.report.table import Cell, Column, Table
from widedeep.serving_config.versions import Version


def version_table(versions: Sequence[Version], own: int | None) -> Table:
    """The newest first. `own` is the version that the report is about."""
    columns = [
        Column("Version", lambda it: f"{it.version}{' (this run)' * (it.version == own)}"),
        Column("State", lambda it: it.state + ", forced" * it.forced),
        Column("Pushed (UTC)", lambda it: Cell(f"{it.pushed_at:%Y-%m-%d %H:%M}", it.pushed_at.timestamp()), ""),
        Column("Data up to", lambda it: it.last_day and Cell(str(it.last_day), it.last_day.toordinal()), ""),
        Column("Train rows", lambda it: it.rows.get("train"), ","),
        Column("AUC", lambda it: it.metrics.get("auc"), ".4f"),
        Column("GAUC", lambda it: it.metrics.get("gauc"), ".4f"),
        Column("Log loss", lambda it: it.metrics.get("log_loss"), ".4f"),
        Column("Forced although", lambda it: " ".join(it.reasons) or None),
    ]
    return Table.of(reversed(versions), columns)
