"""From a label column's cells to classes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from widedeep.data.columns import CellError
from widedeep.errors import InputError, listed
from widedeep.spec.label import Label

_TRUTH = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}


def parse_labels(cells: pa.Array, label: Label, missing: Sequence[str]) -> tuple[pa.Array, Counter[str]]:
    """Each row's class, and how often each value was seen."""
    encoded = cells.dictionary_encode()
    values, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    classes = [None if value in ("", *missing) else _class_of(value, label) for value in values]
    if None in classes:
        code = classes.index(None)
        problem = (
            "the label is empty. Fill it in or remove the row."
            if values[code] in ("", *missing)
            else f"the label {values[code]!r:.60} is not 0/1, true/false or yes/no. Name the positive values in "
            "label.positive, or mend the cell."
        )
        raise CellError(int(np.argmax(codes == code)), label.column, f"{problem} Values seen: {listed(values)}.")
    return pa.array(np.array(classes, np.int32)[codes]), Counter(dict(zip(values, np.bincount(codes), strict=True)))


def _class_of(value: str, label: Label) -> int | None:
    return int(value in label.positive) if label.positive else _TRUTH.get(value.lower())


def require_both_classes(split: str, seen: Counter[str], label: Label) -> None:
    if not seen:
        raise InputError(f"The {split} split has no rows. Check data.{split}.")
    classes = {_class_of(value, label) for value in seen}
    if len(classes) < 2:
        raise InputError(
            f"Every row of the {split} split is {'positive' if 1 in classes else 'negative'}: column {label.column!r} "
            f"holds {listed(seen)}. Give both positive and negative rows, or check label.positive."
        )
