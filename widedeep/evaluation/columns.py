"""The columns that the `evaluate` section names."""

from collections.abc import Sequence

from upath import UPath

from widedeep.data.examples import LABEL, WEIGHT, column_names
from widedeep.data.names import match_names
from widedeep.errors import InputError, did_you_mean
from widedeep.evaluation.unseen import UNSEEN
from widedeep.spec.evaluate import Evaluate


def id_columns(evaluate: Evaluate) -> list[str]:
    return [name for name in (evaluate.user, evaluate.item) if name is not None]


def sliced_columns(evaluate: Evaluate) -> list[list[str]]:
    """The lists of columns whose slices the spec asks for."""
    unseen = [{name: UNSEEN} for name in id_columns(evaluate)]
    return [*(evaluate.slices or []), *(list(own.where) for own in evaluate.gate.slices if own.where not in unseen)]


def require_columns(evaluate: Evaluate, examples: UPath) -> None:
    ids = id_columns(evaluate)
    _require([*ids, *(name for names in sliced_columns(evaluate) for name in names)], examples, "eval")
    _require(ids, examples, "train")


def _require(columns: Sequence[str], examples: UPath, split: str) -> None:
    available = [name for name in column_names(examples, split) if name not in (LABEL, WEIGHT)] if columns else []
    found = match_names(columns, available)
    for name in columns:
        if name not in found:
            raise InputError(f"evaluate: the {split} files have no column {name!r}. {did_you_mean(name, available)}")
