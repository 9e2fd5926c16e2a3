"""From a sample of the data to the text of a spec."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from widedeep.data.cells import CellError
from widedeep.data.drafting import layout, roles
from widedeep.data.drafting.column import Column
from widedeep.data.drafting.kinds import ITEM, USER, Choice, choose
from widedeep.data.drafting.label import draft_label
from widedeep.data.drafting.writing import commented, entry, flow
from widedeep.data.files import find_files
from widedeep.data.labels import Labeller
from widedeep.data.names import match_names
from widedeep.data.reader import sample
from widedeep.errors import InputError, did_you_mean
from widedeep.spec.dialect import Dialect
from widedeep.spec.label import Label

SAMPLE_ROWS = 60_000
_SAMPLE_CELLS = 3_000_000
_SMALL_DATA_ROWS = 20_000


@dataclass(frozen=True)
class Draft:
    text: str
    features: list[str]
    left_out: dict[str, str]
    """Columns, each with the reason."""


def draft_spec(location: str, label: Label, out: Path, dialect: Dialect) -> Draft:
    """A spec to be saved as `out`. Where `label` names only its column, the values' meaning is drafted too."""
    name = layout.model_name(location)
    source = _source(location, label.column, out, dialect)
    location = source.get("path") or source["train"]
    columns = _sampled_columns(location, label.column, dialect)
    label, label_comment, classes = _take_label(columns, label, location)
    if weight := roles.weight_column(list(columns.values())):
        del columns[weight.name]

    orders = {column.date_order for column in columns.values()} - {None}
    time_format = dialect.time_format or (orders.pop() if len(orders) == 1 else None)
    ranked = "click" in label.column.lower() or any(c.is_called("|".join([USER, *ITEM])) for c in columns.values())
    choices = [choose(column, classes, time_format, ranked) for column in columns.values()]
    left_out = {choice.column.name: choice.why for choice in choices if not choice.type}
    if len(left_out) == len(choices):
        reasons = "".join(f"\n  {column!r:.60}: {why}" for column, why in list(left_out.items())[:20])
        raise InputError(f"{location} has no column to learn from beside the label.{reasons}")
    user, item = roles.first_called([USER], choices), roles.first_called(ITEM, choices)

    label_keys = label.model_dump(exclude_defaults=True)
    lines = [
        f"# Drafted by widedeep init from {len(classes):,} sampled rows. Paths are relative to this file.",
        entry("name", name),
        "data:",
        *(entry(key, layout.seen_from(out, path), depth=1) for key, path in source.items()),
        *(_split_lines(location, choices, classes, user) if "path" in source else []),
        *_dialect_lines(dialect.model_copy(update={"time_format": time_format}), choices),
        entry("label", label_keys if len(label_keys) > 1 else label.column, label_comment),
        *([entry("weight", weight.name)] if weight else []),
        *_feature_lines(choices),
        *_cross_lines(roles.crosses(choices, classes, item)),
        *_evaluate_lines(user, item, roles.slices(choices, [user, item])),
    ]
    return Draft("\n".join(lines) + "\n", [choice.column.name for choice in choices if choice.type], left_out)


def _source(location: str, label: str, out: Path, dialect: Dialect) -> dict[str, str]:
    """The keys `train` and `eval`, or `path`."""
    if not (given := layout.given_splits(location)):
        return {"path": layout.apart_from(out, location)}
    train, eval = (layout.apart_from(out, path) for path in given)
    # A competition's test file has no labels.
    labelled = match_names([label], sample(find_files(eval), dialect, 100, expected=[label]).column_names)
    return {"train": train, "eval": eval} if labelled else {"path": train}


def _sampled_columns(location: str, label: str, dialect: Dialect) -> dict[str, Column]:
    table = sample(find_files(location), dialect, SAMPLE_ROWS, expected=[label])
    if not len(table):
        raise InputError(f"{location} has no rows.")
    if (rows := _SAMPLE_CELLS // table.num_columns) < len(table):
        table = table.take(np.linspace(0, len(table) - 1, rows).astype(int))
    return {name: Column(name, table[name].fill_null("").combine_chunks()) for name in table.column_names}


def _take_label(columns: dict[str, Column], label: Label, location: str) -> tuple[Label, str, np.ndarray]:
    """Remove the label from `columns`. Returns its section, a comment on that, and each sampled row's class."""
    found = match_names([label.column], columns)
    if not found:
        raise InputError(
            f"{location} has no column {label.column!r}. {did_you_mean(label.column, columns)} "
            "For a file without a header, give --columns."
        )
    column = columns.pop(found[label.column])
    keys, comment = label.model_dump(exclude={"column"}, exclude_defaults=True), ""
    if not keys:
        keys, comment = draft_label(column)
    elif label.positive and column.distinct > len(label.positive) + 1:
        keys, comment = keys | {"others": "negative"}, "every other value counts as negative"
    label = Label(column=column.name, **keys)
    try:
        return label, comment, Labeller(label).classes(column.cells, Dialect()).to_numpy()
    except CellError as error:
        raise InputError(f"{location}, column {column.name!r}: {error.problem}") from None


def _split_lines(location: str, choices: Sequence[Choice], classes: np.ndarray, user: str | None) -> Iterator[str]:
    share = 0.2 if len(classes) < _SMALL_DATA_ROWS else 0.1
    days = layout.days_of(find_files(location), location)
    if time := roles.time_column(choices, classes, share):
        yield entry("split", {"eval": share, "time": time.name}, "the latest rows are eval, as in real use", 1)
    elif len(days) > 2:
        window = {"days": days[-1] - days[0] + 1, "eval_days": max(1, round(share * len(days)))}
        yield entry("window", window, "the latest of the dated files; the last days are eval", 1)
    else:
        advice = f"; add by: {flow(user)} to judge on new users only" if user else ""
        yield entry("split", {"eval": share}, f"by a hash of each row{advice}", 1)


def _dialect_lines(dialect: Dialect, choices: Sequence[Choice]) -> Iterator[str]:
    numeric = [
        choice.column for choice in choices if choice.type in ("numeric", "position") or choice.times is not None
    ]
    keys: dict[str, Any] = dialect.model_dump(exclude_defaults=True)
    yield from (entry(key, value, depth=1) for key, value in keys.items())
    if missing := sorted({spelling for column in numeric for spelling in column.placeholders}):
        yield entry("missing", missing, "found among numbers", 1)


def _feature_lines(choices: Sequence[Choice]) -> Iterator[str]:
    yield "features:"
    for choice in sorted(choices, key=lambda choice: not choice.type):
        if choice.type:
            value = {"type": choice.type, **choice.keys} if choice.keys else choice.type
            yield entry(choice.column.name, value, choice.why, 1)
        else:
            yield f"  # {flow(choice.column.name)} is left out: {choice.why}"


def _cross_lines(crosses: dict[tuple[str, str], str]) -> Iterator[str]:
    if crosses:
        yield commented("crosses:", "widedeep ablate tells what each one adds")
        yield from (commented(f"  - {flow(pair)}", why) for pair, why in crosses.items())


def _evaluate_lines(user: str | None, item: str | None, slices: list[str]) -> Iterator[str]:
    if user or item or slices:
        yield "evaluate:"
    if user:
        yield entry("user", user, "adds GAUC and the slice of unseen users", 1)
    if item:
        yield entry("item", item, "adds the slice of unseen items", 1)
    if slices:
        yield entry("slices", slices, "a model that gets worse for one of these groups is refused", 1)
