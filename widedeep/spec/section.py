"""What every part of the spec shares."""

import os
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from widedeep.errors import did_you_mean

if TYPE_CHECKING:
    from widedeep.spec.root import Spec


class Section(BaseModel):
    """A mapping in the spec. Each attribute's docstring is its entry in the reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a short form, such as `label: click`, into the mapping that it stands for."""
        return value

    def check(self, spec: "Spec") -> None:
        """Raise a `mistake`, placed from the top of the spec, if this section contradicts another."""

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check_keys(cls, value: Any) -> Any:
        value = cls.expand(value)
        if not isinstance(value, dict):
            return value
        for key in value:
            if key not in cls.model_fields:
                raise mistake(f"unknown key. {did_you_mean(str(key), cls.model_fields)}", key)
        return {key: item for key, item in value.items() if item is not None}


def mistake(message: str, *where: str | int) -> PydanticCustomError:
    """An error for a validator to raise. `where` leads from the validated value to the key at fault."""
    return PydanticCustomError("spec", "{message}", {"where": where, "message": message})


def _as_texts(value: Any) -> Any:
    """A spec given as a Python mapping may hold a number where YAML would have kept its text."""
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


def _beside_the_spec(location: str, info: ValidationInfo) -> str:
    if "://" in location:
        return location
    folder = (info.context or {}).get("folder", "")
    return os.path.abspath(os.path.join(folder, os.path.expanduser(location)))


Texts = Annotated[list[str], BeforeValidator(_as_texts)]
"""A list of texts; a single one may stand alone."""

Location = Annotated[str, Field(min_length=1), AfterValidator(_beside_the_spec)]
"""A path, relative to the spec file, or a URL."""
