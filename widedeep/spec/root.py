"""The whole spec, and the rules that span its sections."""

import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, PrivateAttr, field_validator, model_validator

from widedeep.spec.crosses import Cross
from widedeep.spec.data import Data
from widedeep.spec.evaluate import Evaluate
from widedeep.spec.features import Feature, check_inputs
from widedeep.spec.label import Label
from widedeep.spec.metadata import Metadata
from widedeep.spec.model import Model
from widedeep.spec.section import Section, mistake
from widedeep.spec.serve import Serve
from widedeep.spec.train import Train
from widedeep.spec.weight import Weight

Kind = TypeVar("Kind")


class Spec(Section):
    """One model: its data, its inputs, and how it is trained and judged."""

    name: str
    """The model's name in TF Serving: up to 63 letters, digits, `_`, `-` and `.`."""
    data: Data
    """Where the rows are."""
    label: Label
    """What to predict."""
    weight: Weight | None = None
    """How much each row counts."""
    features: dict[str, Feature] = Field(min_length=1)
    """The columns to learn from, each with its type."""
    crosses: list[Cross] = []
    """Combinations of features for the wide tower to memorise."""
    model: Model = Model()
    """The model's shape."""
    train: Train = Train()
    """How it is trained."""
    evaluate: Evaluate = Evaluate()
    """How it is judged."""
    serve: Serve = Serve()
    """Where and how it is pushed."""
    metadata: Metadata = Metadata()
    """Where ML Metadata keeps lineage and the cache."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    def model_post_init(self, context: Any) -> None:
        if context:
            self._folder = context["folder"]

    @property
    def folder(self) -> Path:
        """The folder of the spec's file."""
        return self._folder

    def features_of(self, kind: type[Kind]) -> dict[str, Kind]:
        return {name: feature for name, feature in self.features.items() if isinstance(feature, kind)}

    def to_json(self, *sections: str) -> str:
        """The required sections and the named ones. A step that is given no more is cached when the rest change."""
        required = {name for name, field in Spec.model_fields.items() if field.is_required()}
        return self.model_dump_json(include=required | set(sections), exclude_none=True)

    @field_validator("name")
    @classmethod
    def _usable_in_paths_and_urls(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", name):
            raise mistake(f"use up to 63 letters, digits, '_', '-' and '.', a letter or digit first. Got {name!r}.")
        return name

    @model_validator(mode="after")
    def _sections_agree(self) -> "Spec":
        check_inputs(self)
        for _, section in self:
            if isinstance(section, Section):
                section.check(self)
        return self
