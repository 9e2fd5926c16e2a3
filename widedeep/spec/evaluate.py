"""How the model is judged."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

from pydantic import ConfigDict, Field, field_validator

from widedeep.errors import did_you_mean
from widedeep.spec.section import Section, Texts, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec


class SliceGate(Section):
    """Thresholds for one slice."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    where: dict[str, str] = Field(min_length=1)
    """The slice, as the result names it: `{user_group: new}`. Its columns need not be under `evaluate.slices`."""
    min_auc: float | None = Field(None, ge=0, le=1)
    """The lowest AUC that this slice may have."""
    max_auc_drop: float | None = Field(None, ge=0, le=1)
    """The margin for this slice, in place of `max_slice_auc_drop`. With 1, no drop here blocks a push."""
    max_calibration: float | None = Field(None, gt=1)
    """As the gate's `max_calibration`, which by itself applies to all rows together."""


class Gate(Section):
    """What a model must show to be pushed."""

    min_auc: float = Field(0.5, ge=0, le=1)
    """The lowest AUC, over all eval rows, that may be pushed."""
    max_auc_drop: float = Field(0.002, ge=0, le=1)
    """The margin: a model is refused if its AUC is significantly more than this below the served version's."""
    max_slice_auc_drop: float = Field(0.005, ge=0, le=1)
    """The same margin for each slice."""
    significance: float = Field(0.02, gt=0, le=0.5)
    """The chance of refusing a model that is just at the margins, over all slices together."""
    max_calibration: float = Field(1.25, gt=1)
    """A model is refused if its mean score is significantly more than this factor off the rate of positives."""
    leak_auc: float = Field(0.98, gt=0.5, le=1)
    """A feature that reaches a higher AUC by itself is taken to leak the label."""
    not_leaks: Texts = []
    """Features that you vouch for: they are known before the label, however well they predict it."""
    slices: list[SliceGate] = []
    """Thresholds for single slices."""

    def for_slice(self, values: dict[str, str]) -> SliceGate | None:
        return next((own for own in self.slices if own.where == values), None)

    @field_validator("slices")
    @classmethod
    def _each_once(cls, slices: list[SliceGate]) -> list[SliceGate]:
        for index, own in enumerate(slices):
            if any(own.where == earlier.where for earlier in slices[:index]):
                raise mistake("this slice is listed twice. Give its thresholds in one entry.", index)
        return slices


class Evaluate(Section):
    """How the model is judged. The columns named here need not be features."""

    user: str | None = None
    """The column of user IDs. Adds GAUC and the slice of unseen users, and makes intervals count users, not rows."""
    item: str | None = None
    """The column of item IDs. Adds the slice of unseen items."""
    slices: list[Annotated[Texts, Field(min_length=1)]] | None = None
    """Columns, or lists of columns, whose values are user groups. By default each categorical feature of up to 20."""
    boundaries: dict[str, Annotated[list[float], Field(min_length=1)]] = {}
    """Where to cut numeric slice columns. By default at the feature's own boundaries, or else at quintiles."""
    categorical: Texts = []
    """Slice columns that are no features and whose numbers are codes, so that they are not cut into buckets."""
    gate: Gate = Gate()
    """What a model must show to be pushed."""

    @field_validator("boundaries")
    @classmethod
    def _rising(cls, boundaries: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, cuts in boundaries.items():
            if any(low >= high for low, high in pairwise(cuts)):
                raise mistake(f"must rise, but got {cuts}.", name)
        return boundaries

    def check(self, spec: "Spec") -> None:
        for name in self.gate.not_leaks:
            if name not in spec.features:
                problem = f"{name!r} is not a feature. {did_you_mean(name, spec.features)}"
                raise mistake(problem, "evaluate", "gate", "not_leaks")
        for index, names in enumerate(self.slices or []):
            if len(set(names)) < len(names):
                raise mistake("a column cannot be paired with itself.", "evaluate", "slices", index)
        sliced = [name for names in [*(self.slices or []), *(own.where for own in self.gate.slices)] for name in names]
        for key, columns in (("boundaries", self.boundaries), ("categorical", self.categorical)):
            for name in columns:
                if name not in sliced:
                    raise mistake(f"{name!r} is not a slice column. Add it to evaluate.slices.", "evaluate", key)
        if self.user is not None and self.user == self.item:
            raise mistake("this column is the user's too. Name the column of item IDs.", "evaluate", "item")
