"""Starts a training from an earlier model, matching rows by token."""

import numpy as np
import pyarrow.compute as pc
from upath import UPath

from widedeep.model.stored import Stored
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import IdField, Layout
from widedeep.preprocessing.names import row_names
from widedeep.spec import Spec


def warm_start(model: WideDeep, spec: Spec, layout: Layout, transform: UPath, previous: Stored) -> list[str]:
    """Copy all that still fits, and return notes of what did and what did not."""
    if spec.label != previous.spec.label:
        return ["Warm start: nothing was carried over, because the label's definition changed."]
    carried, left = [], []
    earlier = {field.name: field for field in previous.layout.fields + previous.layout.bags}
    for field in layout.fields + layout.bags:
        matched = _matching_rows(field, transform, earlier.get(field.name), previous.transform)
        for what, places, before in (
            ("weights", model.wide_places, previous.model.wide_places),
            ("embeddings", model.embedding_places, previous.model.embedding_places),
        ):
            new, old = places.get(field.name), before.get(field.name)
            if new is None or not new.layer.trainable:
                continue
            if old is None or matched is None or new.width != old.width:
                left.append(f"the {what} of {field.name} ({'new' if old is None else 'its shape changed'})")
                continue
            new.copy_rows(old, *matched)
            carried.append(f"the {what} of {field.name} ({len(matched[0]):,} of {field.size:,} rows)")
    if _deep_tower(model, layout) != _deep_tower(previous.model, previous.layout):
        left += ["the deep tower's layers (their shape or inputs changed)"] * model.has_deep_tower
    else:
        for weight, before_weight in zip(model.dense_weights, previous.model.dense_weights, strict=True):
            weight.assign(before_weight)
        carried += ["the deep tower's layers"] * model.has_deep_tower
    notes = {"Warm start carried over": carried, "Warm start could not carry over": left}
    return [f"{lead} {', '.join(items)}." for lead, items in notes.items() if items]


def _matching_rows(
    new: IdField, transform: UPath, old: IdField | None, earlier: UPath
) -> tuple[np.ndarray, np.ndarray] | None:
    """Rows of the new table, and the rows of the old one that mean the same. None if no row does."""
    if old is None or (old.kind, old.hashed) != (new.kind, new.hashed):
        return None
    if new.kind in ("token", "position") and not new.hashed:
        keys, old_keys = (row_names(*where)["key"] for where in ((transform, new.table), (earlier, old.table)))
        old_rows = pc.index_in(keys, old_keys.combine_chunks()).fill_null(-1).to_numpy()
        return np.flatnonzero(old_rows >= 0), old_rows[old_rows >= 0]
    # A hash finds the same row in a table of the same size, and quantile buckets keep their meaning by rank.
    return (np.arange(new.size),) * 2 if new.size == old.size else None


def _deep_tower(model: WideDeep, layout: Layout) -> object:
    """All that gives the dense weights their meaning."""
    config = model.get_config()
    inputs = [(field.name, field.bag, field.fused_by) for field in model.fields if field.dim]
    numbers = [layout.numbers[at] for at in config["numbers"]]
    return type(model), config | {"fields": inputs, "numbers": numbers, "dropout": None}
