"""From a label column's cells to classes."""

import numpy as np
import pyarrow as pa

from widedeep.data.cells import CellError
from widedeep.data.columns import as_read, convert
from widedeep.errors import InputError, listed
from widedeep.spec.column_types import NUMBER
from widedeep.spec.dialect import Dialect
from widedeep.spec.label import Label, identity

_TRUTH = {"1": 1, "true": 1, "t": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "f": 0, "no": 0, "n": 0}
_EMPTY = "the label is empty. Fill it in or remove the row."
_THIRD_VALUE_REMEDY = "Mend the cell, list the value in label.positive, or list every negative value in label.negative."


def truth_of(value: str) -> int | None:
    """1 or 0 for a spelling of yes or no."""
    return _TRUTH.get(identity(value).lower())


def stem(value: str) -> str:
    """What the spellings of one negative value share: `<=50K` and `<=50k.` are not two values."""
    return identity(value.rstrip(".")).casefold()


class Labeller:
    """Reads the labels of a run of tables."""

    def __init__(self, label: Label) -> None:
        self._label = label
        self._listed = {identity(value): 0 for value in label.negative or []}
        self._listed |= {identity(value): 1 for value in label.positive or []}
        self._listed |= {identity(value): index for index, value in enumerate(label.classes or [])}
        self.negative: str | None = None
        """The value taken for negative, where the spec lists only positive ones."""

    def classes(self, cells: pa.Array, dialect: Dialect) -> pa.Array:
        if self._label.at_least is not None:
            ratings = convert(cells, self._label.column, NUMBER, dialect).to_numpy(zero_copy_only=False)
            if not (present := np.isfinite(ratings)).all():
                raise CellError(int(np.argmin(present)), self._label.column, _EMPTY)
            # In float32, so that a rating stored as one is not just under its own threshold.
            return pa.array((ratings.astype(np.float32) >= np.float32(self._label.at_least)).astype(np.int32))
        encoded = cells.dictionary_encode()
        values, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        classes = np.zeros(len(values), np.int32)
        # The commonest first, so that a stray value is the one blamed.
        for code in np.argsort(-np.bincount(codes), kind="stable"):
            empty = values[code] in ("", *as_read(dialect.missing))
            found = None if empty else self._class_of(values[code])
            if found is None:
                problem = _EMPTY if empty else self._problem(values[code])
                raise CellError(
                    int(np.argmax(codes == code)), self._label.column, f"{problem} Values seen: {listed(values)}."
                )
            classes[code] = found
        return pa.array(classes[codes])

    def _class_of(self, value: str) -> int | None:
        if not self._listed:
            return truth_of(value)
        if identity(value) in self._listed:
            return self._listed[identity(value)]
        if self._label.others == "negative":
            return 0
        if self._label.classes or self._label.negative:
            return None
        self.negative = self.negative or value
        return 0 if stem(value) == stem(self.negative) else None

    def _problem(self, value: str) -> str:
        label, shown = self._label, f"the label {value!r:.60}"
        if label.classes:
            return f"{shown} is none of {listed(label.classes)}. Mend the cell, or add it to label.classes."
        if label.positive:
            return (
                f"{shown} is a third value, beside the positive {listed(label.positive)} and the negative "
                f"{listed(label.negative or [self.negative])}. {_THIRD_VALUE_REMEDY}"
            )
        return (
            f"{shown} is not 0/1, true/false or yes/no. Mend the cell, or say what the values mean with "
            "label.positive, label.at_least or label.classes."
        )


def require_one_negative(file_of: dict[str, str], label: Label) -> None:
    """`file_of` holds each value that a `Labeller` took for negative, with where it was seen."""
    if len({stem(value) for value in file_of}) > 1:
        places = ", ".join(f"{value!r:.60} in {file}" for value, file in list(file_of.items())[:5])
        raise InputError(
            f"Column {label.column!r} has a third value: beside the positive {listed(label.positive or [])}, "
            f"it holds {places}. {_THIRD_VALUE_REMEDY}"
        )


def class_problem(split: str, totals: np.ndarray, label: Label) -> str | None:
    """Why a split with this many rows of each class cannot be used, if so."""
    if label.classes and split == "train" and not totals.all():
        return f"No row of the train split has the class {label.classes[int(np.argmin(totals))]!r}"
    if np.count_nonzero(totals) < 2:
        names = label.classes or ["negative", "positive"]
        return f"Every row of the {split} split is {names[int(np.argmax(totals))]}"
    return None
