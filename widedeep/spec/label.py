"""What the model learns to predict."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from widedeep.spec.section import Section, mistake

MAX_CLASSES = 1_000

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,17})(\.\d{0,9})?")


def identity(value: str) -> str:
    """The spelling by which label values are compared, since programs write `1` as `1.0` and `true` as `True`."""
    if _NUMBER.fullmatch(value):
        return f"{Decimal(value).normalize():f}"
    return value.lower() if value.lower() in ("true", "false", "yes", "no") else value


def _as_texts(values: Any) -> Any:
    listed = values if isinstance(values, list | tuple) else [values]
    return [str(value) if isinstance(value, int | float) else value for value in listed]


Values = Annotated[list[str], Field(min_length=1), BeforeValidator(_as_texts)]
"""Cells' values, as text; a single one may stand alone."""


class Label(Section):
    """What the model learns to predict. A column's name alone stands for `{column: NAME}`."""

    column: str
    """The label's column. With no other key it must hold 0/1, true/false or yes/no."""
    positive: Values | None = None
    """The values that count as positive. One other value counts as negative, and a third is an error."""
    negative: Values | None = None
    """With `positive`: the values that count as negative, where there are several."""
    others: Literal["error", "negative"] = "error"
    """With `positive`: what a value that is not listed means. `negative` turns the check for a third value off."""
    at_least: float | None = None
    """For ratings and counts: the lowest number that counts as positive."""
    classes: Values | None = None
    """The values of a label with several classes, in the order of the model's scores."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_meaning(self) -> "Label":
        given = [key for key in ("positive", "at_least", "classes") if getattr(self, key) is not None]
        if len(given) > 1:
            raise mistake(f"give {given[0]} or {given[1]}, not both.", given[1])
        if not self.positive and (self.negative or self.others != "error"):
            raise mistake("this needs label.positive too.", "negative" if self.negative else "others")
        if both := set(map(identity, self.positive or [])) & set(map(identity, self.negative or [])):
            raise mistake(f"{min(both)!r} is positive too. Keep it in one list.", "negative")
        if self.classes:
            if not 2 <= len(self.classes) <= MAX_CLASSES:
                raise mistake(f"give 2 to {MAX_CLASSES:,} classes, not {len(self.classes):,}.", "classes")
            names = list(map(identity, self.classes))
            if len(set(names)) < len(names):
                raise mistake(f"{max(names, key=names.count)!r} is listed twice. Remove one.", "classes")
        return self
